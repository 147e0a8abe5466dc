wavestep_layer(values DEPENDS support symbols FOLDERS library)
