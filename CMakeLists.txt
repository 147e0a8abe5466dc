cmake_minimum_required(VERSION 3.25)
project(Wavestep VERSION 0.1.0 LANGUAGES C CXX)

include(CTest)
include(cmake/Settings.cmake)
include(cmake/Layers.cmake)

# Lowest first: a layer may depend only on those above it in this list.
foreach(layer IN ITEMS
    support
    wire
    shim
    vgpu/isa
    vgpu/device
    vgpu/driver
    symbols
    values
    target
    target/ptrace
    target/virtual
    engine
    ui/cli
    main)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
