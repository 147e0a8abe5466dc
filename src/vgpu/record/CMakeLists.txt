wavestep_layer(vgpu_record DEPENDS support wire vgpu_isa vgpu_device)
