#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/breakpoints/breakpoint_table.h"
#include "engine/control/run_control.h"
#include "engine/focus.h"
#include "support/child_process.h"
#include "support/unique_fd.h"

namespace wavestep::target {
struct Core;
struct CoreRemarks;
}  // namespace wavestep::target

namespace wavestep::engine {

/// How to reach a host and a GPU. The engine knows no back end by name.
struct Backends {
  /// Which of its GPU targets a program is to run on. Throws if it cannot run at all.
  std::function<std::string(const std::string& program)> choose_architecture;
  std::function<std::unique_ptr<target::Gpu>(const std::string& architecture)> make_gpu;
  /// See target/ptrace/launch.h.
  std::function<std::unique_ptr<target::Host>(ChildOptions options, unsigned execs)> launch;
  std::function<std::unique_ptr<target::Host>(pid_t process)> attach;
  /// The GPU of a process that runs already. Throws, with what to do, if it cannot be reached.
  std::function<std::unique_ptr<target::Gpu>(pid_t process)> attach_gpu;
  /// See target/core/core.h.
  std::function<target::Core(const std::vector<std::string>& paths, const std::string& program)>
      open_core;
  std::function<void(const std::string& path, target::Host&, target::Gpu&,
                     const target::CoreRemarks&)>
      write_core;
};

/// What a core file says of its process's last moment.
struct CoreStory {
  std::string command_line;
  int signal = 0;           ///< The one that ended the process, if one did.
  std::vector<Stop> stops;  ///< Waves with exceptions. Only the one in focus has the details.
};

struct LaunchSettings {
  /// As typed: a shell splits and expands them, and carries out redirections.
  std::string arguments;
  Environment environment = current_environment();
  std::string directory;  ///< Empty for the debugger's own.
  std::string terminal;   ///< For the standard streams. Empty for the debugger's own.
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

  /// A core file stays open, and any other process ends.
  void open(const std::string& path);

  Program& program() { return program_; }
  BreakpointTable& breakpoints() { return breakpoints_; }
  LaunchSettings& launch_settings() { return launch_settings_; }
  ControlSettings& control_settings() { return control_settings_; }
  SignalPolicy& signals() { return control_settings_.signals; }
  values::Store& store() { return store_; }
  const Surroundings& surroundings() const { return surroundings_; }

  /// Whether the program is a script, whose interpreter stands in for it in `program`.
  bool is_script() const { return !script_.empty(); }
  const std::string& launch_path() const { return is_script() ? script_ : program_.path(); }
  /// Whether there is a process, if only in a core file.
  bool is_running() const { return run_ != nullptr; }
  bool is_live() const { return is_running() && core_paths_.empty(); }
  /// Throws unless `is_live`.
  void require_live_process();
  /// Safe in a signal handler.
  bool is_attached() const { return is_attached_; }
  /// These throw if there is no process.
  Process& process();
  Focus& focus();
  RunControl& control();

  target::ForkPolicy::Mode fork_mode() const { return fork_mode_; }
  void set_fork_mode(target::ForkPolicy::Mode mode);
  /// What the user has asked for. `Gpu::is_precise` says what is in effect.
  bool wants_precise_memory() const { return wants_precise_memory_; }
  void set_precise_memory(bool is_wanted);

  /// Without it, waves' stacks are found as on hardware, even where the back end saw the calls.
  bool uses_call_history() const { return uses_call_history_; }
  void set_uses_call_history(bool is_used);

  /// The selected frame if there is one, for evaluating expressions.
  View view();

  /// Starts a process, in place of any other, and leaves it at its first instruction.
  void start();
  /// Takes over a running process, in place of any other, and opens its program.
  void attach(pid_t id);
  /// Takes the process in a core file, in place of any other. Its program is `program`, or else the
  /// one that is open, or else the one that the core names. `kill` closes it.
  CoreStory open_core(std::vector<std::string> paths, const std::string& program = {});
  /// Threads that are running stand still meanwhile.
  void write_core(const std::string& path);
  /// Lets the process run on. If it uses the virtual GPU, that is served until it ends.
  void detach();
  bool serves_detached_processes();
  /// Returns when every process that was started and then detached has ended, or at an interrupt.
  void wait_for_detached_processes();
  void kill();
  /// Lets go of a process that a function call has ended. No `View` may be alive.
  void forget_ended_process();

  /// For this process and all later ones. Turning it off returns to the present.
  void set_recording(bool is_on);
  void set_record_limit(uint64_t bytes);
  /// Throws, with what to do, unless there is a history that can be visited just now.
  target::Recording& recording() { return control().recording(); }
  bool is_in_past() { return is_running() && process().is_in_past(); }
  /// Goes there at once, past all breakpoints, and selects the lane. Without a wave, the focus
  /// stays if its thread exists then, and in the present it goes back to where it was.
  void travel_to(target::Moment moment, const std::optional<target::Wave>& wave = {},
                 unsigned lane = 0);

  /// Resumes the focused thread, with its lane under `controller` if there is one.
  void resume(std::unique_ptr<Controller> controller = {});
  /// The same, back through the GPU's history. See engine/history/retreat.h.
  void reverse();
  void reverse(std::unique_ptr<Retreat> retreat);
  /// As in `RunControl`, and the focus follows.
  std::optional<Stop> poll();
  std::optional<Stop> wait();
  /// Safe in a signal handler.
  void interrupt();

 private:
  struct Run;

  Run& run();
  void begin_run(std::unique_ptr<target::Host> host, std::unique_ptr<target::Gpu> gpu);
  std::unique_ptr<Run> end_run();
  std::optional<Stop> follow(std::optional<Stop> stop);
  void mention_optimization(const Frame& frame);

  Backends backends_;
  Observer& observer_;
  Program program_;
  values::Store store_;
  Surroundings surroundings_{program_, store_};
  BreakpointTable breakpoints_{surroundings_, observer_};
  LaunchSettings launch_settings_;
  ControlSettings control_settings_;
  target::ForkPolicy::Mode fork_mode_ = target::ForkPolicy::Mode::Auto;
  bool wants_precise_memory_ = false;
  bool uses_call_history_ = true;
  std::string script_;
  std::vector<std::string> core_paths_;
  UniqueFd interrupts_;
  std::unique_ptr<Run> run_;
  std::atomic<bool> is_attached_ = false;
  std::vector<std::unique_ptr<Run>> detached_;
  bool has_mentioned_optimization_ = false;
};

}  // namespace wavestep::engine
