wavestep_layer(target DEPENDS support)
