wavestep_layer(engine
  DEPENDS support wire symbols values target
  FOLDERS program process stack inspect launches conditions watch breakpoints control)
