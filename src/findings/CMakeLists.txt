wavestep_layer(findings DEPENDS support)
