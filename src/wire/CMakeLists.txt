# Linked into the shim too, so nothing here may need the C++ library at run time.
wavestep_layer(wire)
set_target_properties(wire PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(wire PRIVATE -fno-exceptions)

# linux/kfd_ioctl.h includes <drm/drm.h>, which Debian 12 has only as libdrm's copy.
file(CONFIGURE OUTPUT include/drm/drm.h CONTENT "#include <libdrm/drm.h>\n")
target_include_directories(wire SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)
