#pragma once

#include "engine/process/process.h"
#include "values/store.h"

namespace wavestep::engine {

/// Lets the program run for the length of a call that an expression makes.
class CallRunner {
 public:
  virtual ~CallRunner() = default;

  /// Returns when the host thread is at `address` with that stack pointer. Throws `Error` if
  /// anything else ends the call. Either way the program is halted as it was before.
  virtual void run_until_return(const Thread& thread, uint64_t address, uint64_t stack_pointer) = 0;
};

/// What an expression can reach, wherever it is evaluated.
struct Surroundings {
  Program& program;
  values::Store& store;
  Process* process = nullptr;  ///< Both null while the program is not running.
  CallRunner* calls = nullptr;
  /// The process has run without the debugger, or is in a core, so it may have loaded GPU code that
  /// the debugger does not know of.
  bool may_miss_gpu_code = false;
};

}  // namespace wavestep::engine
