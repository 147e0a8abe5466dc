// The half of PtraceHost that interprets wait statuses.

#include <sys/signalfd.h>

#include "target/ptrace/ptrace_host.h"
#include "wire/announcement.h"

namespace wavestep::target {
namespace {

using Kind = HostEvent::Kind;

constexpr int kPlainHalt = PTRACE_EVENT_STOP << 16 | W_STOPCODE(SIGTRAP);

bool is_entering_system_call(pid_t thread) {
  __ptrace_syscall_info call{};
  ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call);
  return call.op == PTRACE_SYSCALL_INFO_ENTRY;
}

}  // namespace

std::vector<HostEvent> PtraceHost::poll() {
  signalfd_siginfo notice{};
  // SIGCHLD does not queue, so one notice may stand for many stops.
  if (read(child_signals_.get(), &notice, sizeof notice) > 0) {
    while (absorb_next(false)) continue;
    if (is_switch_due()) switch_process();
    settle();
  }
  return std::exchange(events_, {});
}

bool PtraceHost::absorb_next(bool blocks) {
  const std::optional<TaskStatus> status = is_tracing_ ? statuses_.next(blocks) : std::nullopt;
  if (status) absorb(*status);
  return status.has_value();
}

void PtraceHost::absorb(TaskStatus status) {
  const pid_t id = status.task;
  if (siginfo_t details{}; status.signal() == SIGINT &&
                           ptrace(PTRACE_GETSIGINFO, id, nullptr, &details) == 0 &&
                           is_relayed_interrupt(id, details)) {
    status.status = kPlainHalt;
  }

  if (bystanders_.has_task(id)) return on_bystander(status);
  if (status.is_end() && id == pid_) return on_end(status);
  // Dropped early, because a leader that has exited reports nothing more until all the others have.
  if (status.is_end() || status.event() == PTRACE_EVENT_EXIT) return drop_thread(id);
  if (status.event() == PTRACE_EVENT_EXEC) return on_exec();
  if (TracedThread* thread = find(id)) return on_stop(*thread, status);
  statuses_.set_aside(id);
}

// The keeper has told the debugger of this Ctrl-C, which is not meant for the program.
bool PtraceHost::is_relayed_interrupt(pid_t task, const siginfo_t& signal) const {
  return are_interrupts_relayed_ && signal.si_signo == SIGINT && signal.si_code == SI_KERNEL &&
         getpgid(task) == first_pid_;
}

void PtraceHost::on_stop(TracedThread& thread, const TaskStatus& status) {
  // An interrupt can overtake a trap. Until the trap is heard, the pc is one past the breakpoint.
  if (status.event() == PTRACE_EVENT_STOP && thread.has_unreported_trap()) {
    return thread.restart(thread.pace);
  }
  if (status.is_system_call() && is_entering_system_call(thread.id)) {
    space_->watches.pages().enter_system_call(thread, space_->memory);
    if (thread.moving) return;
  } else {
    thread.note_stop(status);
  }
  if (status.signal() != 0) return on_signal(thread);

  thread.leave_detour();
  if (status.is_new_task()) return on_new_task(thread);
  if (status.event() == PTRACE_EVENT_VFORK_DONE) {
    space_->vforking_thread = 0;
    space_->memory.replant();
    thread.finish_system_call();
    thread.owes_step = true;
  } else if (status.is_system_call()) {
    on_progress(thread, space_->watches.leave_system_call(thread, space_->memory));
  }
}

void PtraceHost::on_signal(TracedThread& thread) {
  HostWatches& watches = space_->watches;
  siginfo_t info = thread.stop_details();
  std::vector<HostWatchHit> hits;
  bool has_progressed = false;
  if (watches.pages().has_caused(info)) {
    has_progressed = watches.let_through(thread, space_->memory, info, hits);
    info = thread.stop_details();
  }
  if (thread.moving || info.si_signo == 0) return;  // Killed meanwhile.
  thread.leave_detour();
  thread.signal_info.reset();
  if (has_progressed) return on_progress(thread, std::move(hits));

  if (info.si_signo == SIGTRAP) {
    const uint64_t int3 = thread.registers.pc() - 1;
    if (info.si_code == SI_KERNEL &&
        (space_->memory.has_trap(int3) || space_->memory.had_trap(int3))) {
      return on_int3(thread, int3);
    }
    const bool was_stepped = thread.pace == TracedThread::Pace::Instruction;
    if (was_stepped && info.si_code == SIGTRAP) {  // Into a handler, which is no real signal.
      thread.can_take_signal = false;
      return;
    }
    // A step that ends by leaving a system call has the last code.
    if (info.si_code == TRAP_HWBKPT ||
        (was_stepped && (info.si_code == TRAP_TRACE || info.si_code == TRAP_BRKPT))) {
      for (const auto& hit : watches.registers().take_hits(thread.id)) add_hit(hits, hit);
      return on_progress(thread, std::move(hits));
    }
  }
  if (wire::is_announcement(info)) return;
  thread.signal_info = to_bytes(info);
  report(thread, Kind::Signal, info.si_signo);
}

void PtraceHost::on_int3(TracedThread& thread, uint64_t address) {
  thread.registers.set_pc(address);
  if (std::exchange(thread.passed, address) == address) return;

  const auto& handler = thread.handler_return;
  if (handler && handler->pc == address &&
      handler->stack_pointer == thread.registers.general().rsp) {
    space_->memory.remove(address);
    thread.handler_return.reset();
  } else if (std::ranges::count(thread.motion.destinations, address) != 0) {
    report(thread, Kind::Arrived);
  } else if (space_->breakpoints.contains(address)) {
    report(thread, Kind::Breakpoint);
  }
}

void PtraceHost::on_progress(TracedThread& thread, std::vector<HostWatchHit> hits) {
  if (hits.empty()) return on_step(thread);
  thread.owes_step = true;
  report(thread, Kind::Watch).hits = std::move(hits);
}

void PtraceHost::on_step(TracedThread& thread) {
  // A hold ends a blocked system call for the moment, which is not the end of the instruction.
  if (!thread.motion.step || thread.handler_return ||
      thread.registers.in_interrupted_system_call()) {
    return;
  }
  if (thread.motion.range.contains(thread.registers.pc())) return;
  thread.passed = thread.registers.pc();
  report(thread, Kind::Arrived);
}

void PtraceHost::drop_thread(pid_t id) {
  TracedThread* thread = find(id);
  if (thread == nullptr) return;
  set_motion(*thread, Motion::run());
  bystanders_.unpark(thread->waiting_child);
  threads_.erase(id);
  space_->watches.pages().forget(id);
  if (space_->only_mover == id) space_->only_mover.reset();
  if (!threads_.empty()) space_->memory.read_through(threads_.begin()->first);
  events_.push_back({Kind::ThreadExited, id});
}

HostEvent& PtraceHost::report(TracedThread& thread, Kind kind, int code) {
  thread.stopped = true;
  return events_.emplace_back(HostEvent{kind, thread.id, code});
}

}  // namespace wavestep::target
