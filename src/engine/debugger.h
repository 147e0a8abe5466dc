#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/breakpoints/breakpoint_table.h"
#include "engine/control/run_control.h"
#include "engine/focus.h"
#include "support/child_process.h"
#include "support/unique_fd.h"

namespace wavestep::engine {

/// How to reach a host and a GPU. The engine knows no back end by name.
struct Backends {
  /// Which of its GPU targets a program is to run on. Throws if it cannot run at all.
  std::function<std::string(const std::string& program)> choose_architecture;
  std::function<std::unique_ptr<target::Gpu>(const std::string& architecture)> make_gpu;
  /// See target/ptrace/launch.h.
  std::function<std::unique_ptr<target::Host>(ChildOptions options, unsigned execs)> launch;
};

struct LaunchSettings {
  /// As typed: a shell splits and expands them, and carries out redirections.
  std::string arguments;
  Environment environment = current_environment();
  std::string directory;  ///< Empty for the debugger's own.
  bool disable_randomization = true;
};

/// The engine, as front ends see it: one program, at most one process, and what outlives both.
///
/// Nothing here blocks but `wait` and the calls that expressions make. Mistakes throw `Error`.
class Debugger {
 public:
  Debugger(Backends backends, Observer& observer);
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  ~Debugger();

  void open(const std::string& path);

  Program& program() { return program_; }
  BreakpointTable& breakpoints() { return breakpoints_; }
  LaunchSettings& launch_settings() { return launch_settings_; }
  SignalPolicy& signals() { return signals_; }
  values::Store& store() { return store_; }
  const Surroundings& surroundings() const { return surroundings_; }

  bool is_running() const { return run_ != nullptr; }
  /// Both throw if there is no process.
  Process& process();
  Focus& focus();

  /// The selected frame if there is one, for evaluating expressions.
  View view();

  /// Starts a process, in place of any other, and leaves it at its first instruction.
  void start();
  void kill();
  /// Lets go of a process that a function call has ended. No `View` may be alive.
  void forget_ended_process();
  /// Lets everything run, with the focused lane under `controller` if there is one.
  void resume(std::unique_ptr<Controller> controller = {});
  /// What the focused thread gets when it resumes, in place of the signal that stopped it.
  void set_signal(int signal);
  /// Blocks until the next stop, and moves the focus there.
  Stop wait();
  /// Safe in a signal handler.
  void interrupt();

 private:
  struct Run;

  Run& run();
  void end_run();
  void mention_optimization(const Frame& frame);

  Backends backends_;
  Observer& observer_;
  Program program_;
  values::Store store_;
  Surroundings surroundings_{program_, store_};
  BreakpointTable breakpoints_{surroundings_, observer_};
  LaunchSettings launch_settings_;
  SignalPolicy signals_;
  UniqueFd interrupts_;
  std::unique_ptr<Run> run_;
  bool has_mentioned_optimization_ = false;
};

}  // namespace wavestep::engine
