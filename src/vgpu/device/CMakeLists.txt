wavestep_layer(vgpu_device DEPENDS support wire vgpu_isa USES Threads::Threads)
