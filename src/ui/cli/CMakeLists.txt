wavestep_layer(ui_cli
  DEPENDS support wire findings symbols values target engine
  USES PkgConfig::libedit
  FOLDERS commands render terminal)
