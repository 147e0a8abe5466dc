#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "support/unique_fd.h"

namespace wavestep {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

/// The file that a shell would run for `name`, searching PATH if it has no slash. Throws if there
/// is none or if it cannot be executed.
std::string find_executable(const std::string& name);

struct ChildOptions {
  std::string path;
  std::vector<std::string> arguments;  ///< Including argv[0].
  Environment environment;
  bool own_process_group = false;
  /// With a group of its own: a Ctrl-C typed at that group also sends SIGINT to this process, even
  /// if the program blocks the signal or stands still.
  bool relays_interrupts = false;
  bool fixed_addresses = false;  ///< Turns address-space randomisation off.
  /// Called with the child's id before it runs anything; a debugger attaches here.
  std::function<void(pid_t)> before_start;
};

/// A program that cannot outlive Wavestep, nor can anything that it starts.
///
/// Its parent is a keeper process, which adopts orphans and holds one end of a socket. When the
/// other end closes, because this object is destroyed or Wavestep dies in any way, the keeper kills
/// every descendant.
class ChildProcess {
 public:
  explicit ChildProcess(const ChildOptions& options);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t pid() const { return pid_; }

  /// Blocks until the program ends, and gives its status as waitpid(2) would.
  int wait();
  bool has_ended(bool blocks) const;
  /// Readable once `wait` would not block.
  int end_fd() const { return keeper_socket_.get(); }

  /// Starts what destruction does, which is over when the keeper has been reaped.
  void kill_all();
  bool has_keeper() const;

 private:
  pid_t keeper_ = -1;
  pid_t pid_ = -1;
  UniqueFd keeper_socket_;
};

}  // namespace wavestep
