wavestep_layer(vgpu_provenance DEPENDS support findings vgpu_isa vgpu_device)
