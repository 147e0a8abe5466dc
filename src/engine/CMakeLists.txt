wavestep_layer(engine
  DEPENDS support wire findings symbols values target
  FOLDERS program process stack inspect launches check conditions watch breakpoints history
          provenance control)
