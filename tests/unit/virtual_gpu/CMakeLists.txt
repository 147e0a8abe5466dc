wavestep_unit_tests(virtual_gpu target_virtual)

# The shim is found relative to the executable, which so has to be as deep as wavestep is.
set_target_properties(virtual_gpu_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(source ${PROJECT_SOURCE_DIR}/tests/programs/gpu_contract.hip)
set(program ${CMAKE_CURRENT_BINARY_DIR}/gpu_contract)
add_custom_command(OUTPUT ${program} DEPENDS ${source}
                   COMMAND hipcc -std=c++17 -O1 --offload-arch=gfx90a ${source} -o ${program})
target_sources(virtual_gpu_test PRIVATE ${program})
target_compile_definitions(virtual_gpu_test PRIVATE GPU_CONTRACT_PROGRAM="${program}")
