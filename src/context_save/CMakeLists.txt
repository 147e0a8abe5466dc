wavestep_layer(context_save DEPENDS support)
