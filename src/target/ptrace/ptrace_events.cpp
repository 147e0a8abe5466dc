// The half of PtraceHost that interprets wait statuses.

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "target/ptrace/ptrace_host.h"

namespace wavestep::target {
namespace {

using Kind = HostEvent::Kind;

constexpr AddressRange kEverywhere{0, ~uint64_t{0}};

}  // namespace

bool PtraceHost::absorb_next(int wait_flags) {
  if (ended_) return false;
  int status = 0;
  const pid_t id = TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL | wait_flags));
  if (id > 0) absorb(id, status);
  return id > 0;
}

void PtraceHost::absorb(pid_t id, int status) {
  if (!WIFSTOPPED(status)) {
    if (id != pid()) return drop_thread(id);
    ended_ = true;
    threads_.clear();
    events_.push_back(WIFEXITED(status) ? HostEvent{Kind::Exited, id, WEXITSTATUS(status)}
                                        : HostEvent{Kind::Killed, id, WTERMSIG(status)});
    return;
  }

  const int event = status >> 16;
  if (event == PTRACE_EVENT_EXEC) return on_exec();
  if (event == PTRACE_EVENT_EXIT) {
    // Dropped now, because a leader that has exited reports nothing more until all the others have.
    drop_thread(id);
    ptrace(PTRACE_CONT, id, nullptr, 0);
    return;
  }

  TracedThread* thread = find(id);
  if (thread == nullptr) {
    unannounced_.insert(id);
    return;
  }
  // An interrupt can overtake a trap. Until the trap is heard, the pc is one past the breakpoint.
  if (event == PTRACE_EVENT_STOP && thread->has_unreported_trap()) {
    return thread->restart(thread->single_stepping);
  }
  thread->moving = false;
  thread->leave_detour();
  if (event == 0) {
    on_signal(*thread, WSTOPSIG(status));
  } else if (event == PTRACE_EVENT_CLONE || event == PTRACE_EVENT_FORK ||
             event == PTRACE_EVENT_VFORK) {
    on_new_task(id, event);
  }
}

void PtraceHost::on_signal(TracedThread& thread, int signal) {
  siginfo_t info{};
  if (ptrace(PTRACE_GETSIGINFO, thread.id, nullptr, &info) != 0) return;  // Killed meanwhile.
  thread.signal_info.reset();
  if (signal == SIGTRAP) {
    const uint64_t int3 = thread.registers.pc() - 1;
    if (info.si_code == SI_KERNEL && (memory_->has_trap(int3) || memory_->had_trap(int3))) {
      return on_int3(thread, int3);
    }
    // A step that ends by leaving a system call has the second code.
    if (info.si_code == TRAP_HWBKPT ||
        (thread.single_stepping && (info.si_code == TRAP_TRACE || info.si_code == TRAP_BRKPT))) {
      return on_progress(thread, debug_registers_.take_hits(thread.id));
    }
  }
  thread.signal_info = to_bytes(info);
  report(thread, Kind::Signal, signal);
}

void PtraceHost::on_int3(TracedThread& thread, uint64_t address) {
  thread.registers.set_pc(address);
  if (std::exchange(thread.passed, address) == address) return;

  const auto& handler = thread.handler_return;
  if (handler && handler->pc == address &&
      handler->stack_pointer == thread.registers.general().rsp) {
    memory_->remove(address);
    thread.handler_return.reset();
  } else if (std::ranges::count(thread.motion.destinations, address) != 0) {
    report(thread, Kind::Arrived);
  } else if (breakpoints_.contains(address)) {
    report(thread, Kind::Breakpoint);
  }
}

void PtraceHost::on_progress(TracedThread& thread, std::vector<HostWatchHit> hits) {
  if (hits.empty()) return on_step(thread);
  thread.owes_step = true;
  report(thread, Kind::Watch);
  events_.back().hits = std::move(hits);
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

void PtraceHost::on_new_task(pid_t parent, int event) {
  unsigned long message = 0;
  if (ptrace(PTRACE_GETEVENTMSG, parent, nullptr, &message) != 0) return;
  const auto task = static_cast<pid_t>(message);
  if (int status = 0;
      unannounced_.erase(task) == 0 &&
      (TEMP_FAILURE_RETRY(waitpid(task, &status, __WALL)) < 0 || !WIFSTOPPED(status))) {
    return;
  }

  if (event == PTRACE_EVENT_CLONE) {
    TracedThread& thread = threads_.try_emplace(task, task).first->second;
    debug_registers_.load(task);
    events_.push_back({Kind::ThreadStarted, task, 0, thread.registers.general().fs_base});
  } else if (event == PTRACE_EVENT_FORK) {
    memory_->clean_copy(task);
    ptrace(PTRACE_DETACH, task, nullptr, 0);
  } else {
    // A vfork child borrows our memory until it execs, and would die of any trap in it.
    halt_all();
    memory_->lift(kEverywhere);
    ptrace(PTRACE_DETACH, task, nullptr, 0);
    if (TracedThread* thread = find(parent)) {
      thread->restart(false);
      int status = 0;
      if (TEMP_FAILURE_RETRY(waitpid(parent, &status, __WALL)) > 0) absorb(parent, status);
    }
    memory_->replant(kEverywhere);
  }
}

void PtraceHost::on_exec() {
  threads_.clear();
  breakpoints_.clear();
  detours_ = {};
  debug_registers_ = {};
  only_mover_.reset();
  memory_.emplace(pid());
  report(threads_.try_emplace(pid(), pid()).first->second, Kind::Exec);
}

void PtraceHost::drop_thread(pid_t id) {
  TracedThread* thread = find(id);
  if (thread == nullptr) return;
  set_motion(*thread, Motion::run());
  threads_.erase(id);
  if (only_mover_ == id) only_mover_.reset();
  if (!threads_.empty()) memory_->read_through(threads_.begin()->first);
  events_.push_back({Kind::ThreadExited, id});
}

void PtraceHost::report(TracedThread& thread, Kind kind, int code) {
  thread.stopped = true;
  events_.push_back({kind, thread.id, code});
}

}  // namespace wavestep::target
