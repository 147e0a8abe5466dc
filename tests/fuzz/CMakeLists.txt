# libFuzzer needs clang, and the project is built with whatever CMake found. So each fuzzer has the
# code that it is aimed at compiled again, instrumented, and takes the rest from the libraries.

find_program(FUZZ_CXX clang++-22 REQUIRED)
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)

# fuzzer(NAME RUNS count SOURCES file... LAYERS layer... [LIBRARIES file...]): layers highest first.
function(fuzzer name)
  cmake_parse_arguments(arg "" RUNS "SOURCES;LAYERS;LIBRARIES" ${ARGN})
  list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/)
  foreach(source IN LISTS arg_SOURCES ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/${name}_fuzzer.cpp)
    cmake_path(GET source STEM stem)
    set(object ${name}_${stem}.o)
    add_custom_command(
      OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
      COMMAND ${FUZZ_CXX} -std=c++20 -g1 -DNDEBUG ${sanitize} -MD -MF ${object}.d
              -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/tests -c ${source} -o ${object})
    list(APPEND objects ${object})
  endforeach()

  list(TRANSFORM arg_LAYERS REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  add_custom_command(
    OUTPUT ${name}_fuzzer DEPENDS ${objects} ${arg_LAYERS}
    COMMAND ${FUZZ_CXX} ${sanitize} ${objects} ${archives} ${arg_LIBRARIES} -o ${name}_fuzzer)
  add_custom_target(fuzz_${name} ALL DEPENDS ${name}_fuzzer)

  set(dictionary ${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
  if(EXISTS ${dictionary})
    set(flags -dict=${dictionary})
  endif()
  add_test(NAME fuzz.${name}
           COMMAND sh -c "exec \"$@\" -runs=$((${arg_RUNS} * \${WAVESTEP_FUZZ_FACTOR:-1}))" sh
                   ./${name}_fuzzer -seed=1 -max_len=256 -timeout=60 -close_fd_mask=3 -verbosity=0
                   ${flags})
  # Recording a stack at each allocation takes most of the time.
  set_tests_properties(fuzz.${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=malloc_context_size=0)
endfunction()

fuzzer(location RUNS 30000
       SOURCES symbols/expression.cpp symbols/stack_value.cpp symbols/location.cpp
       LAYERS symbols support)
fuzzer(expression RUNS 4000
       SOURCES values/lexer.cpp values/literals.cpp values/parser.cpp values/type_parser.cpp
               values/evaluator.cpp values/operators.cpp values/printf.cpp
       LAYERS values symbols support
       LIBRARIES ${llvm_library})
fuzzer(command RUNS 3000
       SOURCES ui/cli/command_table.cpp ui/cli/shell.cpp ui/cli/commands/arguments.cpp
               ui/cli/commands/breakpoints.cpp ui/cli/commands/data.cpp ui/cli/commands/scripts.cpp
               engine/breakpoints/location_spec.cpp
       LAYERS ui_cli engine target values symbols support
       LIBRARIES ${llvm_library})

# Never built. It tells clang-tidy how these files are compiled.
file(GLOB entries *.cpp)
add_library(fuzz_entries OBJECT EXCLUDE_FROM_ALL ${entries})
target_include_directories(fuzz_entries PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
