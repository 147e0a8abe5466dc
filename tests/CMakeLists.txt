find_package(GTest REQUIRED)

file(GLOB unit_suites CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
foreach(suite IN LISTS unit_suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(fuzz)

# Debian's interpreter, because that is the one that sees Debian's pytest and pexpect.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB e2e_suites CONFIGURE_DEPENDS e2e/test_*.py)
foreach(suite IN LISTS e2e_suites)
  cmake_path(GET suite STEM name)
  string(REPLACE "test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${suite})
  set_tests_properties(${name} PROPERTIES
                       ENVIRONMENT WAVESTEP_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 1200)
endforeach()

# Real editor clients, from npm. They need `npm ci` in their folder first.
find_program(NODE node REQUIRED)
file(GLOB client_suites CONFIGURE_DEPENDS clients/*.test.js)
foreach(suite IN LISTS client_suites)
  cmake_path(GET suite STEM name)
  add_test(NAME clients.${name} COMMAND ${NODE} --test ${suite})
  set_tests_properties(clients.${name} PROPERTIES
                       ENVIRONMENT WAVESTEP_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 1200)
endforeach()
