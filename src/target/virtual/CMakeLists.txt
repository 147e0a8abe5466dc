wavestep_layer(target_virtual DEPENDS support wire vgpu_isa vgpu_device vgpu_driver symbols target)
