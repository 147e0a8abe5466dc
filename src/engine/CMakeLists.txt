wavestep_layer(engine
  DEPENDS support symbols values target
  FOLDERS program process stack inspect launches conditions breakpoints control)
