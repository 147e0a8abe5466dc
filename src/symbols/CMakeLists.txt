wavestep_layer(symbols DEPENDS support USES llvm)
