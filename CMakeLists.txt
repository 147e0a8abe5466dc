cmake_minimum_required(VERSION 3.25)
project(Wavestep VERSION 0.1.0 LANGUAGES CXX)

option(WAVESTEP_TESTS "Build the tests, which need more compilers than Wavestep does" OFF)

include(cmake/Settings.cmake)
include(cmake/Layers.cmake)

# Lowest first: a layer may depend only on those above it in this list.
foreach(layer IN ITEMS
    support
    wire
    shim
    findings
    context_save
    vgpu/isa
    vgpu/device
    vgpu/check
    vgpu/record
    vgpu/provenance
    vgpu/debug_trap
    vgpu/driver
    symbols
    values
    target
    target/ptrace
    target/virtual
    target/dbgapi
    target/core
    engine
    ui/cli
    ui/mi
    ui/dap
    ui/sarif
    main)
  add_subdirectory(src/${layer})
endforeach()

add_subdirectory(packaging)

if(WAVESTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
