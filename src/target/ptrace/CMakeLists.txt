wavestep_layer(target_ptrace DEPENDS target support wire)
