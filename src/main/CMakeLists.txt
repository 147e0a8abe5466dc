file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(wavestep ${sources})
target_link_libraries(wavestep PRIVATE support wire vgpu_isa vgpu_device vgpu_driver symbols values target_ptrace
                      target_virtual target engine ui_cli)
target_compile_definitions(wavestep PRIVATE WAVESTEP_VERSION="${PROJECT_VERSION}")
set_target_properties(wavestep PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WAVESTEP_BIN_DIR})
install(TARGETS wavestep DESTINATION ${WAVESTEP_BIN_DIR})
