#pragma once

#include <sys/types.h>

#include <string_view>

namespace wavestep::engine {

struct KnownThread;
struct Stop;

/// What happens without a stop. Each front end renders it in its own way.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void host_thread_started(const KnownThread& thread) = 0;
  virtual void host_thread_exited(const KnownThread& thread) = 0;
  /// A new process runs without being debugged.
  virtual void child_released(pid_t child, bool is_vfork) = 0;
  /// The debugged process has ended, but not the one that started it.
  virtual void followed_process_ended(const Stop& end) = 0;
  /// A signal that is announced but does not stop the program.
  virtual void signal_passed(const KnownThread& thread, int signal) = 0;
  /// Whole sentences, without a newline.
  virtual void notice(std::string_view text) = 0;
  virtual void warning(std::string_view text) = 0;
  /// What a `dprintf` printed.
  virtual void output(std::string_view text) = 0;
};

}  // namespace wavestep::engine
