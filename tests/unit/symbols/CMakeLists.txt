wavestep_unit_tests(symbols symbols vgpu_isa ${CMAKE_DL_LIBS})

find_program(GXX g++ REQUIRED)
find_program(HIPCC hipcc REQUIRED)
find_program(CLANG_15 clang++-15)
find_program(CLANG_22 clang++-22 REQUIRED)

set(programs ${CMAKE_CURRENT_SOURCE_DIR}/programs)
set(built ${CMAKE_CURRENT_BINARY_DIR}/built)
set(lanes ${PROJECT_SOURCE_DIR}/tests/programs/lanes.hip)
file(MAKE_DIRECTORY ${built})
file(GLOB inputs ${programs}/*)
target_compile_definitions(symbols_test PRIVATE PROGRAMS="${programs}" BUILT="${built}")

# fixture(NAME COMMAND...): the command makes built/NAME.
function(fixture name)
  add_custom_command(OUTPUT ${built}/${name} COMMAND ${ARGN} -o ${built}/${name}
                     DEPENDS ${inputs} ${lanes} WORKING_DIRECTORY ${programs} VERBATIM)
  target_sources(symbols_test PRIVATE ${built}/${name})
endfunction()

set(host shapes.cc opaque.cc -std=c++17)
fixture(gcc5_O0 ${GXX} ${host} -fPIC -shared -gdwarf-5)
fixture(gcc5_O2 ${GXX} ${host} -fPIC -shared -gdwarf-5 -O2 -gz)
fixture(gcc4_O0 ${GXX} ${host} -fPIC -shared -gdwarf-4 -fdebug-types-section)
fixture(clang5_O0 ${CLANG_22} ${host} -fPIC -shared -gdwarf-5)
fixture(clang4_O2 ${CLANG_22} ${host} -fPIC -shared -gdwarf-4 -O2)
fixture(fixed_address ${GXX} ${host} -g -no-pie -fcf-protection -Wl,-z,ibtplt,--build-id)
fixture(cyclic_types ${GXX} -shared cyclic_types.s)

set(device -x hip -g -nogpulib -nogpuinc device.hip --cuda-device-only)
set(shared -x hip -g -nogpulib -nogpuinc shared.hip --cuda-device-only -c --no-gpu-bundle-output
           --offload-arch=gfx90a)
foreach(version IN ITEMS 15 22)
  foreach(level IN ITEMS O0 O2)
    if(CLANG_${version})
      fixture(device${version}_${level} ${CLANG_${version}} ${device} -c --no-gpu-bundle-output
              --offload-arch=gfx90a -${level})
      fixture(shared${version}_${level} ${CLANG_${version}} ${shared} -${level})
    endif()
  endforeach()
endforeach()
set(calls -x hip -nogpulib -nogpuinc calls.hip --cuda-device-only -c --no-gpu-bundle-output)
foreach(level IN ITEMS O0 O2)
  foreach(target IN ITEMS gfx90a gfx942 gfx1100)
    fixture(calls22_${target}_${level} ${CLANG_22} ${calls} --offload-arch=${target} -${level})
    if(CLANG_15 AND NOT target STREQUAL gfx942)
      fixture(calls15_${target}_${level} ${CLANG_15} ${calls} --offload-arch=${target} -${level})
    endif()
  endforeach()
endforeach()
fixture(calls22_wave64 ${CLANG_22} ${calls} --offload-arch=gfx1100 -mwavefrontsize64 -O1)
fixture(calls22_long_branches ${CLANG_22} ${calls} --offload-arch=gfx90a
        -mllvm -amdgpu-s-branch-bits=5)
fixture(shared22_sourceless ${CLANG_22} ${shared} -fdebug-compilation-dir=/nonexistent)
fixture(device22_gfx942 ${CLANG_22} ${device} -c --no-gpu-bundle-output --offload-arch=gfx942)
fixture(device22_preloading ${CLANG_22} ${device} -c --no-gpu-bundle-output --offload-arch=gfx942
        -O2 -mllvm -amdgpu-kernarg-preload-count=1)
fixture(compressed_bundle ${CLANG_22} ${device} -c --offload-compress --offload-arch=gfx90a:xnack-
        --offload-arch=gfx1100)

# -fgpu-rdc links bitcode, which the default lld may be too old to read.
if(CLANG_15)
  file(REAL_PATH ${CLANG_15} clang)
  cmake_path(GET clang PARENT_PATH tools)
  set(own_linker -B${tools})
endif()
fixture(lanes ${HIPCC} -g -O0 -fgpu-rdc ${own_linker} --offload-arch=gfx90a ${lanes})

# One program with its DWARF in another file, and one with two compressed bundles.
add_custom_command(
  OUTPUT ${built}/stripped ${built}/two_bundles
  COMMAND ${CMAKE_OBJCOPY} --only-keep-debug fixed_address stripped.debug
  COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=stripped.debug
          fixed_address stripped
  COMMAND ${GXX} -shared -Wa,-I${built} ${programs}/two_bundles.s -o two_bundles
  DEPENDS ${built}/fixed_address ${built}/compressed_bundle
  WORKING_DIRECTORY ${built} VERBATIM)
target_sources(symbols_test PRIVATE ${built}/stripped)
