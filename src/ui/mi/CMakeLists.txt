wavestep_layer(ui_mi
  DEPENDS support symbols values target engine ui_cli
  FOLDERS commands render)
