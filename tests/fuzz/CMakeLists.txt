# libFuzzer needs clang, and the project is built with whatever CMake found. So each fuzzer has the
# code that it is aimed at compiled again, instrumented, and takes the rest from the libraries.

find_program(FUZZ_CXX clang++-22 REQUIRED)
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)

# instrument(OBJECT SOURCE flag...)
function(instrument object source)
  add_custom_command(
    OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${FUZZ_CXX} -std=c++20 -g1 -DNDEBUG ${sanitize} "${ARGN}" -MD -MF ${object}.d
            -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/tests
            -isystem ${PROJECT_BINARY_DIR}/src/wire/include -c ${source} -o ${object})
endfunction()

# fuzzer(NAME RUNS count SOURCES file... LAYERS layer... [LIBRARIES file...]): layers highest first.
function(fuzzer name)
  cmake_parse_arguments(arg "" RUNS "SOURCES;LAYERS;LIBRARIES" ${ARGN})
  list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/)
  foreach(source IN LISTS arg_SOURCES ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/${name}_fuzzer.cpp)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    string(REPLACE "/" "_" object ${name}_${path}.o)
    instrument(${object} ${source})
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
       LAYERS ui_cli engine target values symbols findings wire support
       LIBRARIES ${llvm_library} ${libpng_LINK_LIBRARIES})

set(stored_core ${CMAKE_CURRENT_BINARY_DIR}/stored_core)
file(ARCHIVE_EXTRACT INPUT ${PROJECT_SOURCE_DIR}/tests/cores/0.1.tar.xz DESTINATION ${stored_core})
fuzzer(core RUNS 1000
       SOURCES target/core_state.cpp target/core/core_file.cpp target/core/core_gpu.cpp
               target/core/core_memory.cpp target/core/gpu_survey.cpp target/core/host_notes.cpp
               target/core/mapped_files.cpp target/core/reader.cpp target/core/remarks.cpp
               context_save/reader.cpp
       LAYERS target_core target symbols context_save wire support
       LIBRARIES ${llvm_library})

# The virtual GPU's fuzzers share one instrumented copy of its layers. That takes minutes to compile,
# so they are built only when their tests are to run, which is with WAVESTEP_TEST_ALL=1.
set(vgpu_flags -D_GLIBCXX_ASSERTIONS)
foreach(layer vgpu_driver vgpu_debug_trap vgpu_device vgpu_isa context_save wire)
  get_target_property(sources ${layer} SOURCES)
  # The fuzzers call the handlers themselves, and have no shim to find.
  list(FILTER sources EXCLUDE REGEX "/(driver|preload).cpp$")
  set(definitions $<TARGET_PROPERTY:${layer},COMPILE_DEFINITIONS>)
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR}/src ${source})
    string(REPLACE "/" "_" object ${path}.o)
    instrument(${object} ${source} ${vgpu_flags} -ffp-contract=off
               "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>")
    list(APPEND instrumented_${layer} ${object})
  endforeach()
endforeach()

# vgpu_fuzzer(NAME SECONDS count LAYERS layer...)
function(vgpu_fuzzer name)
  cmake_parse_arguments(arg "" SECONDS LAYERS ${ARGN})
  set(objects ${name}_fuzzer.o)
  instrument(${objects} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_fuzzer.cpp ${vgpu_flags})
  foreach(layer IN LISTS arg_LAYERS)
    list(APPEND objects ${instrumented_${layer}})
  endforeach()
  add_custom_command(
    OUTPUT ${name}_fuzzer DEPENDS ${objects} support
    COMMAND ${FUZZ_CXX} ${sanitize} ${objects} $<TARGET_FILE:support> $<TARGET_FILE:hwy::hwy>
            -o ${name}_fuzzer)
  add_custom_target(fuzz_${name} DEPENDS ${name}_fuzzer)

  add_test(NAME fuzz.${name} COMMAND sh -c "
    [ \"$WAVESTEP_TEST_ALL\" = 1 ] || { echo 'Slow to build: set WAVESTEP_TEST_ALL=1.'; exit 77; }
    '${CMAKE_COMMAND}' --build '${PROJECT_BINARY_DIR}' --target fuzz_${name} &&
    ./${name}_fuzzer -seed=1 -max_len=256 -len_control=0 -timeout=60 -verbosity=0 \
      -max_total_time=${arg_SECONDS}")
  set_tests_properties(fuzz.${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=malloc_context_size=0
                       SKIP_RETURN_CODE 77 RESOURCE_LOCK build_tree TIMEOUT 3000)
endfunction()

vgpu_fuzzer(machine_code SECONDS 120 LAYERS vgpu_isa)
vgpu_fuzzer(driver SECONDS 60 LAYERS vgpu_driver vgpu_debug_trap vgpu_device vgpu_isa context_save wire)

# Never built. It tells clang-tidy how these files are compiled.
file(GLOB entries *.cpp)
add_library(fuzz_entries OBJECT EXCLUDE_FROM_ALL ${entries})
target_include_directories(fuzz_entries PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz_entries PRIVATE wire)
