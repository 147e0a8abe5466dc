#include "target/ptrace/status_queue.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace wavestep::target {
namespace {

std::optional<TaskStatus> wait_for_any(int flags) {
  TaskStatus found;
  found.task = TEMP_FAILURE_RETRY(waitpid(-1, &found.status, __WALL | flags));
  if (found.task <= 0) return std::nullopt;
  // Nobody has business with a dying thread, and others may be waiting for its end.
  if (found.event() == PTRACE_EVENT_EXIT) ptrace(PTRACE_CONT, found.task, nullptr, 0);
  return found;
}

}  // namespace

std::optional<TaskStatus> StatusQueue::next(bool blocks) {
  if (backlog_.empty()) return wait_for_any(blocks ? 0 : WNOHANG);
  const TaskStatus first = backlog_.front();
  backlog_.pop_front();
  return first;
}

std::optional<TaskStatus> StatusQueue::next_of(pid_t task) {
  if (const auto kept = std::ranges::find(backlog_, task, &TaskStatus::task);
      kept != backlog_.end()) {
    const TaskStatus status = *kept;
    backlog_.erase(kept);
    return status;
  }
  std::optional<TaskStatus> status;
  while ((status = wait_for_any(0)) && status->task != task) backlog_.push_back(*status);
  return status;
}

bool StatusQueue::await_first_stop(pid_t task) {
  const bool has_stopped = unannounced_.erase(task) != 0;
  siginfo_t ignored{};
  const bool is_reaped = waitid(P_PID, task, &ignored, __WALL | WEXITED | WNOHANG | WNOWAIT) != 0;
  if (is_reaped || has_stopped) return !is_reaped;
  const std::optional<TaskStatus> first = next_of(task);
  return first && first->event() == PTRACE_EVENT_STOP;
}

}  // namespace wavestep::target
