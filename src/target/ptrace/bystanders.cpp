#include "target/ptrace/bystanders.h"

#include <sys/ptrace.h>

namespace wavestep::target {
namespace {

void detach(TracedThread& thread) {
  thread.registers.flush();
  ptrace(PTRACE_DETACH, thread.id, nullptr, thread.signal);
}

}  // namespace

void Bystanders::add(TracedThread thread) {
  living_.insert(thread.process);
  parked_.insert(thread.process);
  if (thread.moving) thread.interrupt();
  threads_.emplace(thread.id, std::move(thread));
}

void Bystanders::add_child(TracedThread child, pid_t parent) {
  // The number may be that of a dead ancestor, which would close a circle.
  for (auto& [process, its_parent] : parents_) {
    if (its_parent == child.id) its_parent = nearest_living_ancestor(child.id);
  }
  parents_[child.id] = parent;
  add(std::move(child));
}

TracedThread* Bystanders::find(pid_t thread) {
  const auto found = threads_.find(thread);
  return found == threads_.end() ? nullptr : &found->second;
}

pid_t Bystanders::nearest_living_ancestor(pid_t process) const {
  const auto parent = parents_.find(process);
  if (parent == parents_.end()) return 0;
  return has_process(parent->second) ? parent->second : nearest_living_ancestor(parent->second);
}

void Bystanders::absorb(const TaskStatus& status) {
  const pid_t id = status.task;
  if (status.is_end() || status.event() == PTRACE_EVENT_EXIT) {
    if (const auto gone = threads_.extract(id)) unpark(gone.mapped().waiting_child);
    if (status.is_end()) living_.erase(id);
    return;
  }

  if (status.event() == PTRACE_EVENT_EXEC) {  // Whichever thread did it now has the leader's id.
    take(id);
    add(TracedThread(id, id, statuses_));
  }

  TracedThread& thread = threads_.at(id);
  // A stop signal has taken effect. The thread lies still, yet hears SIGCONT.
  if (status.event() == PTRACE_EVENT_STOP && WSTOPSIG(status.status) != SIGTRAP &&
      !parked_.contains(thread.process) && !are_leaving_) {
    ptrace(PTRACE_LISTEN, id, nullptr, nullptr);
    return;
  }
  thread.note_stop(status);
  thread.signal = status.signal();
  if (status.is_new_task()) on_new_task(thread);
  // Only a thread that may be debugged next has to be out of the kernel.
  if (status.is_inside_system_call() && !thread.is_in_vfork && parked_.contains(thread.process)) {
    thread.finish_system_call();
  }
  move_on(id);
}

void Bystanders::on_new_task(TracedThread& parent) {
  std::optional<TracedThread> task = parent.take_new_task();
  if (!task) return;
  const pid_t id = task->id;
  if (task->process == parent.process) {
    threads_.emplace(id, std::move(*task));
    move_on(id);
  } else {
    add_child(std::move(*task), parent.process);
    parent.waiting_child = id;
  }
}

void Bystanders::move_on(pid_t id) {
  TracedThread* thread = find(id);
  if (thread == nullptr || thread->moving) return;
  if (parked_.contains(thread->process) && !are_leaving_) return;
  unpark(std::exchange(thread->waiting_child, 0));
  if (!are_leaving_) {
    return thread->restart(TracedThread::Pace::Free, std::exchange(thread->signal, 0));
  }
  detach(*thread);
  threads_.erase(id);
}

void Bystanders::park(pid_t process) {
  parked_.insert(process);
  for (auto& [id, thread] : threads_) {
    if (thread.process == process && thread.moving) thread.interrupt();
  }
}

void Bystanders::unpark(pid_t process) {
  if (parked_.erase(process) == 0) return;
  for (const pid_t id : threads_in(process)) move_on(id);
}

bool Bystanders::is_still(pid_t process) const {
  const std::vector<pid_t> ids = threads_in(process);
  return !ids.empty() &&
         std::ranges::none_of(ids, [&](pid_t id) { return threads_.at(id).moving; });
}

TracedThreads Bystanders::take(pid_t process) {
  TracedThreads taken;
  for (const pid_t id : threads_in(process)) taken.insert(threads_.extract(id));
  living_.erase(process);
  parked_.erase(process);
  return taken;
}

void Bystanders::let_go(pid_t process) {
  for (auto& [id, thread] : take(process)) detach(thread);
  parents_.erase(process);
}

void Bystanders::let_all_go() {
  are_leaving_ = true;
  for (const pid_t process : living_) {
    park(process);
    unpark(process);
  }
}

std::vector<pid_t> Bystanders::threads_in(pid_t process) const {
  std::vector<pid_t> ids;
  for (const auto& [id, thread] : threads_) {
    if (thread.process == process) ids.push_back(id);
  }
  return ids;
}

}  // namespace wavestep::target
