wavestep_layer(ui_cli
  DEPENDS support wire symbols values target engine
  USES PkgConfig::libedit
  FOLDERS commands render terminal)
