#pragma once

#include <memory>

#include "support/child_process.h"
#include "target/host.h"

namespace wavestep::target {

/// Blocks SIGCHLD, which is how a traced process announces its stops. Call it before any thread
/// is started, so that none of them swallows one.
void reserve_child_signal();

/// Starts a process under ptrace and runs it through `execs` execs: two if a shell sets the program
/// up. Its one thread is left stopped at its first instruction.
std::unique_ptr<Host> launch_traced(ChildOptions options, unsigned execs);

/// Takes over a running process, and leaves all its threads stopped. It outlives the debugger.
std::unique_ptr<Host> attach_traced(pid_t process);

}  // namespace wavestep::target
