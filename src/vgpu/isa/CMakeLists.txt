wavestep_layer(vgpu_isa DEPENDS support)
