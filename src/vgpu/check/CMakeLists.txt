wavestep_layer(vgpu_check DEPENDS support wire findings vgpu_isa vgpu_device FOLDERS memory order)
# For the loops over lanes and words, whose lengths vary.
target_compile_options(vgpu_check PRIVATE $<$<CXX_COMPILER_ID:GNU>:-O3>)
