wavestep_layer(vgpu_debug_trap DEPENDS support wire context_save vgpu_isa vgpu_device
               USES ${CMAKE_DL_LIBS})
