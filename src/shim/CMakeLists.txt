file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(shim MODULE ${sources})
target_link_libraries(shim PRIVATE wire)
target_compile_options(shim PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)
target_link_options(shim PRIVATE LINKER:--as-needed,--no-undefined,-z,now)
set_target_properties(shim PROPERTIES
                      OUTPUT_NAME wavestep-shim
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WAVESTEP_LIB_DIR}
                      CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
install(TARGETS shim DESTINATION ${WAVESTEP_LIB_DIR})
