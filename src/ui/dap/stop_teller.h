#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "ui/cli/listener.h"
#include "ui/dap/arguments.h"

namespace wavestep::dap {

class Session;

/// Keeps the client's idea of the process true: its threads, whether they run, and why not.
///
/// Stops are told only by `tell_news`, so they follow the response to their request, and one whose
/// breakpoint's commands resume the program is never seen.
class StopTeller final : public cli::Listener {
 public:
  explicit StopTeller(Session& session) : session_(session) {}

  /// Runs a command on behalf of a request, which itself says that the program runs.
  void resume(const std::string& command);
  void tell_news();
  /// Has the client show the focused thread, without any stop of the program's.
  void show_focus(const std::string& reason, const std::string& description);
  /// The next stop is that of `stopOnEntry`.
  void expect_entry() { expects_entry_ = true; }
  void at_next_stop(std::function<void()> action) { at_next_stop_ = std::move(action); }
  /// Tells the client that the session is over, once.
  void terminate();

  /// The one that the thread still stands at, if any.
  const engine::Stop* stop_of(const engine::Thread& thread) const;
  /// The place in the value history of what the thread's last `finish` found.
  std::optional<size_t> result_of(const engine::Thread& thread) const;
  /// The last few waves that were in focus.
  const std::deque<engine::Thread>& visited() const { return visited_; }

  void resumed(const engine::Thread& thread) override;
  bool wants_text_of(const engine::Stop& stop) override;
  void stopped(const engine::Stop& stop) override;
  void returned(size_t history_number, const values::Value& value) override;

 private:
  void forget_references();
  void tell_of_process();
  void tell(const engine::Stop& stop);
  void tell_end(const engine::Stop& stop);
  Json explain(const engine::Stop& stop);
  Json explain_hits(const engine::Stop& stop);
  void send_stopped(const engine::Thread& thread, Json body);

  Session& session_;
  std::vector<engine::Stop> untold_;
  std::map<engine::Thread, engine::Stop> standing_;
  std::optional<std::pair<engine::Thread, size_t>> result_;
  std::deque<engine::Thread> visited_;
  std::function<void()> at_next_stop_;
  pid_t process_ = 0;
  std::set<int> host_threads_;
  bool is_running_ = false;  ///< As far as the client knows.
  bool is_shown_stopped_ = false;
  bool is_requesting_ = false;
  bool was_requested_ = false;  ///< The last resume, as opposed to typed in the console.
  bool expects_entry_ = false;
  bool has_terminated_ = false;
};

/// A stop as an exception: the `exceptionId`, and what there is to say of it.
struct Exception {
  std::string name;
  std::string description;
};

std::optional<Exception> exception_of(Session& session, const engine::Stop& stop);

}  // namespace wavestep::dap
