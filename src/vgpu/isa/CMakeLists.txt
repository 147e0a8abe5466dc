wavestep_layer(vgpu_isa DEPENDS support USES hwy::hwy FOLDERS formats gfx9 gfx11 ops)

# The GPU's arithmetic is spelled out, so the compiler must not fuse any of it.
target_compile_options(vgpu_isa PRIVATE -ffp-contract=off -fno-math-errno)

# Highway builds for AVX2 and for any x86-64 processor, and picks one at run time.
target_compile_definitions(vgpu_isa PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_DL)" HWY_BROKEN_EMU128=1)
