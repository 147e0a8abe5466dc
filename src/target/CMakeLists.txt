wavestep_layer(target DEPENDS support findings)
