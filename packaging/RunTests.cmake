# Runs a project's CTest tests on Wavestep's virtual GPU. Configure the project with
#
#   -DCMAKE_PROJECT_INCLUDE=/usr/share/wavestep/RunTests.cmake

set(WAVESTEP_MODE run CACHE STRING "What goes between wavestep and a test: run, or check;--only=race")
get_filename_component(wavestep "${CMAKE_CURRENT_LIST_DIR}/../../bin/wavestep" ABSOLUTE)

# Before there was a launcher, CMake used the emulator whether or not it was cross-compiling.
if(CMAKE_VERSION VERSION_LESS 3.29)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${wavestep}" ${WAVESTEP_MODE})
else()
  set(CMAKE_TEST_LAUNCHER "${wavestep}" ${WAVESTEP_MODE})
endif()
unset(wavestep)
