wavestep_layer(target DEPENDS support wire findings)
