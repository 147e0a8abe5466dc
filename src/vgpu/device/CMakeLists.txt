wavestep_layer(vgpu_device DEPENDS support wire context_save vgpu_isa USES Threads::Threads)
