file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(wavestep ${sources})
target_link_libraries(wavestep PRIVATE
  support wire findings context_save vgpu_isa vgpu_device vgpu_check vgpu_debug_trap vgpu_driver
  symbols values target target_ptrace target_virtual target_dbgapi target_core engine ui_cli
  ui_dap ui_mi ui_sarif)
target_compile_definitions(wavestep PRIVATE WAVESTEP_VERSION="${PROJECT_VERSION}")
set_target_properties(wavestep PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WAVESTEP_BIN_DIR})
install(TARGETS wavestep DESTINATION ${WAVESTEP_BIN_DIR})
