wavestep_unit_tests(debugger ui_cli target_ptrace target_dbgapi ${CMAKE_DL_LIBS})

add_executable(debuggee programs/debuggee.cpp)
target_link_libraries(debuggee PRIVATE Threads::Threads)
target_link_options(debuggee PRIVATE -no-pie)
add_dependencies(debugger_test debuggee)
target_compile_definitions(debugger_test PRIVATE DEBUGGEE="$<TARGET_FILE:debuggee>")
