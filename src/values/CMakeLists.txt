wavestep_layer(values DEPENDS support symbols)
