# An ordinary HIP project, which knows nothing of Wavestep. One setting runs its tests with no GPU:
#
#   cmake -B build -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_PROJECT_INCLUDE=/usr/share/wavestep/RunTests.cmake
#   cmake --build build && ctest --test-dir build

cmake_minimum_required(VERSION 3.21)
set(GPU_TARGET gfx90a CACHE STRING "The GPU to build for")
set(CMAKE_CXX_FLAGS_INIT "--offload-arch=${GPU_TARGET} -g")
project(Examples LANGUAGES CXX)

add_executable(graph_replay graph_replay.hip)
set_source_files_properties(graph_replay.hip PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xhip)

enable_testing()
add_test(NAME graph_replay COMMAND graph_replay)
