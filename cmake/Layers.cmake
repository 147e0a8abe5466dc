# wavestep_layer(NAME [DEPENDS layer...] [USES library...] [FOLDERS subfolder...])
#
# Makes the current folder a static library. DEPENDS names the layers whose headers it may include
# (a test holds it to that); USES names third-party libraries, which stay private; FOLDERS names
# subfolders that belong to the layer.
function(wavestep_layer name)
  cmake_parse_arguments(arg "" "" "DEPENDS;USES;FOLDERS" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${arg_DEPENDS} PRIVATE ${arg_USES})
endfunction()

# wavestep_unit_tests(NAME library...)
#
# Makes the current folder one GoogleTest program, NAME_test.
function(wavestep_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_options(${name}_test PRIVATE -O0) # Builds three times as fast.
  add_test(NAME unit.${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(unit.${name} PROPERTIES TIMEOUT 600)
endfunction()
