#pragma once

#include <csignal>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/debugger.h"
#include "engine/provenance/hop.h"
#include "ui/cli/command_table.h"
#include "ui/cli/listener.h"
#include "ui/cli/render/announcer.h"
#include "ui/cli/render/departure.h"
#include "ui/cli/render/source_viewer.h"
#include "ui/cli/settings.h"
#include "ui/cli/terminal/console.h"
#include "ui/cli/terminal/foreground.h"

namespace wavestep::cli {

/// Thrown by `quit`.
struct QuitRequest {
  int status = 0;
};

/// An expression to show at every stop.
struct Display {
  int number = 0;
  values::FormatSpec format;
  std::string expression;
  const symbols::Function* function = nullptr;  ///< Whose locals it uses, if any.
  bool is_enabled = true;
};

/// What commands remember from one use to the next.
struct CommandMemory {
  std::map<int, Display> displays;
  int last_display = 0;
  values::FormatSpec examine_format{.letter = 'x', .size = 'w'};
  std::optional<Address> examine_next;
  int last_breakpoint = 0;
  std::vector<int> breakpoints_hit;                ///< At the last stop.
  std::map<engine::Thread, Departure> departures;  ///< Of the threads that have been resumed.
  std::vector<engine::Hop> hops;                   ///< Of the last `origin` in this recording.
  pid_t hops_process = 0;
};

/// Runs command lines: from the prompt, from files, and from the bodies of other commands.
class Shell {
 public:
  /// Gives the next line, or nothing at the end.
  using Input = std::function<std::optional<std::string>(std::string_view prompt)>;
  using Lines = std::vector<std::string>;

  /// `user` is the terminal, or whatever is on standard input.
  Shell(engine::Backends backends, Input user);

  engine::Debugger& debugger() { return debugger_; }
  CommandTable& commands() { return commands_; }
  Settings& settings() { return settings_; }
  SourceViewer& sources() { return sources_; }
  CommandMemory& memory() { return memory_; }
  Foreground& foreground() { return foreground_; }
  /// Null at the prompt.
  Listener* listener() const { return listener_; }
  void set_listener(Listener* listener) { listener_ = listener; }
  /// Whether the current command may wait for the program to stop. See `Listener`.
  bool may_wait() const {
    return listener_ == nullptr || listener_->has_time() || (nesting_ > 1 && !is_serving_stops_);
  }

  /// Runs a line, tells of what has stopped in the background meanwhile, and then runs the commands
  /// of the breakpoints that have been hit.
  void execute(std::string_view line);
  /// The same, but a command that has a body takes that from `body`.
  void execute(std::string_view line, Input body);
  void execute(const Lines& lines);
  void execute_file(const std::string& path);

  /// The lines up to the matching `end`, from wherever the current command came from.
  Lines read_body();
  /// What `execute` does after its line. Breakpoint commands that continue do not wait for a stop.
  void serve_in_background();

  void add_stop_commands(const engine::Thread& thread, Lines lines);
  /// Resuming ends the list of breakpoint commands that is running.
  void program_resumed();
  uint64_t resume_count() const { return stop_count_; }
  /// Whether the prompt or another thread's breakpoint commands are waiting.
  bool has_other_business() const { return is_in_background_ || !stop_commands_.empty(); }
  /// Whether the breakpoint commands that are running have resumed the program.
  bool has_moved_on() const { return stop_being_served_.value_or(stop_count_) != stop_count_; }

  /// Whether the current command was typed, and so may explain itself and ask questions.
  bool is_interactive() const { return is_interactive_ && nesting_ == 1; }
  void set_interactive(bool is_interactive) { is_interactive_ = is_interactive; }
  /// Without a terminal, the answer is `unattended`.
  bool ask(std::string_view question, bool unattended);
  /// Throws unless the user agrees, or has turned such questions off.
  void confirm(std::string_view question, std::string_view refusal = "Not confirmed.");

  /// Safe in a signal handler.
  void interrupt();
  /// Safe in a signal handler. The session ends as if by `quit`, as soon as it can.
  void terminate(int signal);
  /// Throws "Quit" once after each `interrupt`. Long loops call it.
  void check_interrupt();
  void forget_interrupt() { is_interrupted_ = 0; }

  /// The selected frame. Throws `absent` if there is no process.
  engine::View frame_view(std::string_view absent = "No stack.");
  int64_t evaluate_integer(std::string_view expression);
  Address evaluate_address(std::string_view expression);

 private:
  void dispatch(std::string_view line);
  void serve_stops();
  /// Runs lines until `input` has no more.
  void execute_all(Input input);

  Settings settings_;
  Announcer announcer_{settings_};
  engine::Debugger debugger_;
  CommandTable commands_;
  SourceViewer sources_;
  CommandMemory memory_;
  Foreground foreground_;

  Listener* listener_ = nullptr;
  Input input_;
  unsigned nesting_ = 0;
  bool is_interactive_ = false;
  std::deque<std::pair<engine::Thread, Lines>> stop_commands_;
  bool is_serving_stops_ = false;
  bool is_in_background_ = false;
  uint64_t stop_count_ = 0;
  std::optional<uint64_t> stop_being_served_;
  volatile std::sig_atomic_t is_interrupted_ = 0;
  volatile std::sig_atomic_t terminating_signal_ = 0;
};

/// Whether a line opens a body that `end` closes.
bool opens_body(const CommandTable& commands, std::string_view line);

}  // namespace wavestep::cli
