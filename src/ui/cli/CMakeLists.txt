wavestep_layer(ui_cli
  DEPENDS support symbols values target engine
  USES PkgConfig::libedit
  FOLDERS commands render terminal)
