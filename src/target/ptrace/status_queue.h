#pragma once

#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/wait.h>

#include <deque>
#include <optional>
#include <set>

namespace wavestep::target {

/// What waitpid(2) says of one thread.
struct TaskStatus {
  pid_t task = 0;
  int status = 0;

  bool is_end() const { return !WIFSTOPPED(status); }
  /// A PTRACE_EVENT_*, or zero.
  int event() const { return status >> 16; }
  bool is_system_call() const { return !is_end() && WSTOPSIG(status) == (SIGTRAP | 0x80); }
  bool is_new_task() const {
    return event() == PTRACE_EVENT_CLONE || event() == PTRACE_EVENT_FORK ||
           event() == PTRACE_EVENT_VFORK;
  }
  bool is_inside_system_call() const { return event() != 0 && event() != PTRACE_EVENT_STOP; }
  /// The signal that the thread is about to take, or zero.
  int signal() const { return is_end() || event() != 0 || is_system_call() ? 0 : WSTOPSIG(status); }
};

/// The statuses of all traced threads, in order.
///
/// Waiting for one thread alone could hang: a killed leader is reported only when the other threads
/// have been reaped. So every wait is for any of them, and keeps what it was not looking for.
class StatusQueue {
 public:
  /// Nothing if no thread is left, or if none has news and `blocks` is false.
  std::optional<TaskStatus> next(bool blocks);
  std::optional<TaskStatus> next_of(pid_t task);
  void put_back(TaskStatus status) { backlog_.push_front(status); }

  /// Notes a new task that has stopped before its parent told of it.
  void set_aside(pid_t task) { unannounced_.insert(task); }
  /// Waits for a new task to stop for the first time. False if it died instead.
  bool await_first_stop(pid_t task);

 private:
  std::deque<TaskStatus> backlog_;
  std::set<pid_t> unannounced_;
};

}  // namespace wavestep::target
