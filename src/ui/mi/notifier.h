#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "ui/cli/shell.h"
#include "ui/mi/dialect.h"
#include "ui/mi/link.h"
#include "ui/mi/record.h"

namespace wavestep::mi {

/// Sends the `=` records. It keeps what the front end has been told and sends the difference from
/// what is so, which is why no command, of MI or of the console, has to announce what it changes.
class Notifier {
 public:
  Notifier(cli::Shell& shell, Link& link, const Dialect& dialect)
      : shell_(shell), link_(link), dialect_(dialect) {}
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;
  ~Notifier();

  /// The process, its threads and its libraries. Gives whether the process is a new one.
  bool tell_of_process();
  /// For a process that has ended by itself.
  void tell_of_exit(std::optional<int> status);
  /// A stop still speaks of the temporary breakpoint that it has deleted, so deletions can wait.
  void tell_of_breakpoints(bool includes_deletions = true);
  /// If the thread, lane or frame is another than the front end knows.
  void tell_of_focus();
  void tell_of_writes();

  // For what the front end has done itself, or will learn from another record.
  void accept_breakpoints();
  void accept_focus() { focus_ = present_focus(); }
  void accept_writes() { writes_.clear(); }

 private:
  using Focus = std::tuple<int, unsigned, size_t>;  ///< Thread, lane and level.

  void send(std::string_view event, const Tuple& results);
  bool has_restarted();
  void tell_of_threads();
  void tell_of_libraries();
  void note_write(const engine::Thread& thread, unsigned lane, Address address, size_t size);
  Focus present_focus();

  cli::Shell& shell_;
  Link& link_;
  const Dialect& dialect_;
  std::optional<pid_t> process_;  ///< As it was at first. Following a fork is no new process.
  std::set<int> threads_;
  std::set<std::string> libraries_;
  std::map<int, std::string> breakpoints_;
  Focus focus_;
  std::vector<Tuple> writes_;
};

}  // namespace wavestep::mi
