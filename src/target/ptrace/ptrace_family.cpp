// The part of PtraceHost that decides which process is debugged.
//
// A process changes roles only while it is still. It is first parked among the bystanders as the
// successor, and `poll` makes the switch when the engine has heard all about the old one.

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <csignal>

#include "target/ptrace/ptrace_host.h"
#include "wire/announcement.h"

namespace wavestep::target {
namespace {

using Kind = HostEvent::Kind;
using Mode = ForkPolicy::Mode;

void discard_pending_interrupt(TracedThread& thread, ProcessMemory& memory) {
  uint64_t wanted = signal_bit(SIGINT);
  thread.inject(memory, {SYS_rt_sigtimedwait, {0, 0, 0, sizeof wanted}}, 0,
                writable_bytes_of(wanted));
}

bool announces_runtime(const TaskStatus& status) {
  siginfo_t info{};
  return !status.is_end() && status.signal() == wire::kAnnounceSignal &&
         ptrace(PTRACE_GETSIGINFO, status.task, nullptr, &info) == 0 && wire::is_announcement(info);
}

}  // namespace

void PtraceHost::set_fork_policy(ForkPolicy policy) {
  policy_ = std::move(policy);
  space_->is_wanted.reset();
}

bool PtraceHost::wants(pid_t process) const {
  return policy_.wants && policy_.wants(executable_of(process));
}

bool PtraceHost::is_content() {
  if (space_->is_chosen) return true;
  if (!space_->is_wanted) space_->is_wanted = wants(pid_);
  return *space_->is_wanted;
}

bool PtraceHost::follow(pid_t process) {
  if (process == pid_) return space_->is_chosen = true;
  if (space_->is_chosen || !bystanders_.has_process(process)) return false;
  if (successor_ && successor_->process != process) bystanders_.unpark(successor_->process);
  successor_ = {.process = process, .is_chosen = true};
  bystanders_.park(process);
  while (bystanders_.has_process(process) && !bystanders_.is_still(process) && absorb_next(true)) {
    continue;
  }
  settle();
  return true;
}

void PtraceHost::on_new_task(TracedThread& parent) {
  std::optional<TracedThread> task = parent.take_new_task();
  if (!parent.is_in_vfork) {
    parent.finish_system_call();
    parent.owes_step = true;
  }
  if (!task) return;
  const pid_t id = task->id;
  if (task->process == pid_) {
    if (!space_->watches.registers().empty()) space_->watches.registers().load(id);
    events_.push_back({Kind::ThreadStarted, id, 0, task->registers.general().fs_base});
    threads_.emplace(id, std::move(*task));
    return;
  }

  if (!parent.is_in_vfork) {
    space_->memory.clean_copy(id);
    space_->watches.pages().clean_copy(parent.id, *task);
  }
  bystanders_.add_child(std::move(*task), pid_);
  parent.waiting_child = id;
  if (policy_.stops_at_forks) report(parent, Kind::Fork, id).is_vfork = parent.is_in_vfork;
}

void PtraceHost::release_child(TracedThread& parent) {
  const pid_t child = parent.waiting_child;
  const bool is_vfork = parent.is_in_vfork;
  if (policy_.mode == Mode::Child && !successor_ && bystanders_.is_still(child)) {
    successor_ = {.process = child, .borrows_memory = is_vfork};
    return;
  }
  parent.waiting_child = 0;
  if (is_vfork) {  // The child would die of any trap. No other thread is moving.
    space_->memory.lift(kEverywhere);
    space_->vforking_thread = parent.id;
    parent.restart(TracedThread::Pace::Free);
  }
  if (policy_.mode != Mode::Parent && (pid_ != first_pid_ || !is_content())) {
    return bystanders_.unpark(child);
  }
  bystanders_.let_go(child);
  events_.push_back(
      {.kind = Kind::ChildReleased, .thread = parent.id, .code = child, .is_vfork = is_vfork});
}

void PtraceHost::on_exec() {
  end_loan();
  threads_.clear();
  space_.emplace(pid_);
  TracedThread& thread = threads_.try_emplace(pid_, pid_, pid_, statuses_).first->second;
  thread.finish_system_call();
  report(thread, Kind::Exec);
}

void PtraceHost::on_bystander(const TaskStatus& status) {
  const pid_t id = status.task;
  if (pid_ != 0 && !successor_ && !space_->is_chosen && announces_runtime(status)) {
    successor_ = {.process = bystanders_.find(id)->process, .is_chosen = true};
    bystanders_.park(successor_->process);
    bystanders_.absorb(status);
    bystanders_.find(id)->signal = 0;
    return;
  }
  bystanders_.absorb(status);
  if (successor_ && successor_->process == id) {
    if (!status.is_end()) return;
    successor_.reset();
    if (space_->has_ended) on_end(status);
  } else if (status.event() == PTRACE_EVENT_EXEC && pid_ != 0) {
    if (policy_.mode != Mode::Parent && !successor_ && !is_content() && wants(id)) {
      successor_ = {.process = id};
    } else {
      bystanders_.unpark(id);
    }
  }
}

void PtraceHost::on_end(const TaskStatus& status) {
  end_loan();
  threads_.clear();
  space_->has_ended = true;
  space_->vforking_thread = 0;
  space_->is_chosen = false;
  if (const pid_t heir = bystanders_.nearest_living_ancestor(status.task);
      heir != 0 && !successor_) {
    successor_ = {.process = heir};
    bystanders_.park(heir);
  }
  if (WIFEXITED(status.status)) {
    events_.push_back({successor_ ? Kind::FollowedExited : Kind::Exited, status.task,
                       WEXITSTATUS(status.status)});
  } else {
    events_.push_back(
        {successor_ ? Kind::FollowedKilled : Kind::Killed, status.task, WTERMSIG(status.status)});
  }
  if (!successor_) let_all_go();
}

bool PtraceHost::is_switch_due() const {
  return successor_ && holds_ == 0 && space_->vforking_thread == 0 &&
         bystanders_.is_still(successor_->process);
}

void PtraceHost::switch_process() {
  halt_all();
  if (!events_.empty() || !is_switch_due()) return;
  const Successor next = *std::exchange(successor_, {});
  const pid_t old = pid_;
  vacate();
  adopt(next.process);
  if (!next.borrows_memory) bystanders_.unpark(old);
  space_->is_chosen = next.is_chosen;
  space_->lender = next.borrows_memory ? old : 0;
  events_.push_back({Kind::Switched, pid_, old});
}

void PtraceHost::adopt(pid_t process) {
  pid_ = process;
  threads_ = bystanders_.take(process);
  for (auto& [id, thread] : threads_) thread.stopped = true;
  space_.emplace(threads_.begin()->first);
}

// Makes the debugged process, all halted, a parked bystander.
void PtraceHost::vacate() {
  space_->watches.set({}, threads_, space_->memory, true);
  for (auto& [id, thread] : threads_) {
    // A thread inside vfork can do nothing, but its child has the same pages.
    TracedThread* child = thread.is_in_vfork ? bystanders_.find(thread.waiting_child) : nullptr;
    prepare(child != nullptr ? *child : thread);
    set_motion(thread, Motion::run());
    thread.passed.reset();
    thread.signal_info.reset();
  }
  space_->memory.lift(kEverywhere);
  end_loan();
  for (auto& [id, thread] : std::exchange(threads_, {})) bystanders_.add(std::move(thread));
}

void PtraceHost::end_loan() {
  if (space_->lender == 0) return;
  space_->memory.lift(kEverywhere);
  bystanders_.unpark(std::exchange(space_->lender, 0));
}

void PtraceHost::detach() {
  halt_all();
  if (!is_tracing_) return;
  for (const HostEvent& event : std::exchange(events_, {})) {
    TracedThread* thread = find(event.thread);
    if (thread != nullptr && event.kind == Kind::Signal) thread->signal = event.code;
  }
  if (!threads_.empty()) {
    const pid_t id = threads_.begin()->first;
    vacate();
    TracedThread& thread = *bystanders_.find(id);
    for (const siginfo_t& signal : thread.pending_signals(true)) {
      if (is_relayed_interrupt(id, signal)) discard_pending_interrupt(thread, space_->memory);
    }
  }
  let_all_go();
}

// A dying thread cannot be detached, and would wait for its tracer at PTRACE_EVENT_EXIT.
void PtraceHost::kill() {
  if (!is_tracing_ || space_->has_ended) return;
  ::kill(pid_, SIGKILL);
  while (!space_->has_ended && absorb_next(true)) continue;
}

void PtraceHost::let_all_go() {
  successor_.reset();
  policy_ = {};
  bystanders_.let_all_go();
  while (bystanders_.has_threads() && absorb_next(true)) continue;
  is_tracing_ = false;
}

}  // namespace wavestep::target
