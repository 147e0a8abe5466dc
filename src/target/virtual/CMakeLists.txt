wavestep_layer(target_virtual
  DEPENDS support wire findings context_save vgpu_isa vgpu_device vgpu_check vgpu_record
          vgpu_provenance vgpu_debug_trap vgpu_driver symbols target)
