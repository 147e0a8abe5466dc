wavestep_layer(vgpu_driver DEPENDS support wire vgpu_isa vgpu_device vgpu_debug_trap USES Threads::Threads)

# The shim is preloaded rather than linked, and found relative to the executable.
add_dependencies(vgpu_driver shim)
cmake_path(RELATIVE_PATH WAVESTEP_LIB_DIR BASE_DIRECTORY ${WAVESTEP_BIN_DIR} OUTPUT_VARIABLE to_lib)
set_property(SOURCE preload.cpp PROPERTY
             COMPILE_DEFINITIONS WAVESTEP_SHIM_FROM_BIN="${to_lib}/libwavestep-shim.so")
