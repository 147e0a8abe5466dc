// The half of PtraceHost that halts and starts threads.

#include <sys/mman.h>
#include <sys/syscall.h>

#include "support/error.h"
#include "target/ptrace/ptrace_host.h"

namespace wavestep::target {
namespace {

using Pace = TracedThread::Pace;

bool is_stepping(const TracedThread& thread) {
  return thread.motion.step && !thread.handler_return;
}

}  // namespace

void PtraceHost::hold() {
  if (holds_++ == 0) halt_all();
}

void PtraceHost::release() {
  invariant(holds_ > 0, "a release follows a hold");
  --holds_;
  settle();
}

void PtraceHost::halt_all() {
  const auto is_moving = [](const auto& entry) { return entry.second.moving; };
  for (auto& [id, thread] : threads_) {
    if (thread.moving) thread.interrupt();
  }
  while (std::ranges::any_of(threads_, is_moving) && absorb_next(true)) continue;
}

void PtraceHost::resume(pid_t id, const Motion& motion, int signal) {
  TracedThread* thread = find(id);
  if (thread == nullptr) return;
  invariant(!thread->moving, "a resumed thread is stopped or held");
  // Its own events know best whether a thread has met the breakpoint under it, but a step must
  // move.
  if (motion.step && !thread->registers.in_interrupted_system_call()) {
    thread->passed = thread->registers.pc();
  }
  set_motion(*thread, motion);
  carry_on(id, signal);
}

void PtraceHost::carry_on(pid_t id, int signal) {
  TracedThread* thread = find(id);
  if (thread == nullptr) return;
  thread->stopped = false;
  if (signal != 0) thread->signal = signal;
  settle();
}

bool PtraceHost::stop(pid_t id) {
  const auto is_moving = [&] { return find(id) != nullptr && find(id)->moving; };
  if (is_moving()) find(id)->interrupt();
  while (is_moving() && absorb_next(true)) continue;
  const bool is_stopped_now = find(id) != nullptr && !std::exchange(find(id)->stopped, true);
  settle();
  return is_stopped_now;
}

void PtraceHost::confine(std::optional<pid_t> only) {
  if (only && only != space_->only_mover) halt_all();
  space_->only_mover = only.value_or(0) == 0 || threads_.contains(*only) ? only : std::nullopt;
  settle();
}

void PtraceHost::set_motion(TracedThread& thread, const Motion& motion) {
  for (const uint64_t address : motion.destinations) space_->memory.plant(address);
  for (const uint64_t address : thread.motion.destinations) space_->memory.remove(address);
  if (const auto handler = std::exchange(thread.handler_return, {}))
    space_->memory.remove(handler->pc);
  thread.motion = motion;
  thread.owes_step = false;
}

void PtraceHost::settle() {
  const auto is_idle = [&](const auto& entry) {
    return !entry.second.moving && !entry.second.stopped &&
           space_->only_mover.value_or(entry.first) == entry.first;
  };
  const auto is_moving = [](const auto& entry) { return entry.second.moving; };
  // Starting one thread can halt the others or end them, so each round looks afresh.
  while (holds_ == 0 && space_->vforking_thread == 0) {
    if (is_switch_due()) {
      ::kill(getpid(), SIGCHLD);  // Asks for the `poll` that will do it.
      return;
    }
    const auto idle = std::ranges::find_if(threads_, is_idle);
    if (idle == threads_.end()) return;
    if ((space_->watches.pages().is_stale() || idle->second.is_in_vfork) &&
        std::ranges::any_of(threads_, is_moving)) {
      halt_all();
    } else {
      start(idle->second);
    }
  }
}

void PtraceHost::start(TracedThread& thread) {
  if (thread.waiting_child != 0) return release_child(thread);
  if (std::exchange(thread.owes_step, false)) return on_step(thread);
  prepare(thread);
  if (thread.moving) return;

  const bool on_breakpoint = thread.passed && space_->memory.has_trap(*thread.passed) &&
                             *thread.passed == thread.registers.pc();
  if (thread.signal != 0) return deliver_signal(thread, is_stepping(thread) || on_breakpoint);
  if (on_breakpoint) return pass_breakpoint(thread);
  // An interrupted system call is about to go back to the breakpoint that it has passed.
  if (thread.passed && !thread.registers.in_interrupted_system_call()) thread.passed.reset();
  restart(thread);
}

void PtraceHost::prepare(TracedThread& thread) {
  space_->watches.pages().prepare(thread, space_->memory);
  // Any injected call ends with a SIGTRAP for the signal to replace.
  if (thread.signal != 0 && !thread.can_take_signal) thread.inject(space_->memory, {SYS_getpid});
}

void PtraceHost::deliver_signal(TracedThread& thread, bool must_return) {
  // A handler runs at full speed, and its return must not count as a second hit.
  if (must_return && !thread.handler_return) {
    const user_regs_struct& registers = thread.registers.general();
    const uint64_t pc = thread.passed.value_or(registers.rip);
    if (std::byte code{}; space_->memory.read(pc, writable_bytes_of(code)) == 1) {
      space_->memory.plant(pc);
      thread.handler_return = {.pc = pc, .stack_pointer = registers.rsp};
    }
  }
  thread.passed.reset();
  const int signal = std::exchange(thread.signal, 0);
  PageTracker& pages = space_->watches.pages();
  if (pages.is_active() && has_handler(thread.id, signal)) {
    pages.enter_handler(thread, signal);
  } else {
    thread.restart(pages.is_active() ? Pace::SystemCall : Pace::Free, signal);
  }
}

void PtraceHost::pass_breakpoint(TracedThread& thread) {
  const uint64_t address = *thread.passed;
  const auto map_code = [&](uint64_t hint, size_t size) -> std::optional<uint64_t> {
    const int64_t result = thread.inject(
        space_->memory,
        {SYS_mmap, {hint, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, ~0ULL}});
    return result < 0 ? std::nullopt : std::optional(result);
  };
  if (const auto detour = space_->detours.around(address, space_->memory, map_code)) {
    thread.passed.reset();
    thread.detour = detour;
    thread.registers.set_pc(detour->copy);
    return restart(thread);
  }

  const pid_t id = thread.id;
  halt_all();
  // An exec by another thread leaves a new thread under the leader's id.
  TracedThread* alone = find(id);
  if (alone == nullptr || alone->passed != address) return;
  space_->memory.lift({address, address + 1});
  if (alone->advance_now(Pace::Instruction)) {
    alone->passed.reset();
    on_signal(*alone);
    // A fault has left the instruction undone.
    if (alone->signal_info && alone->registers.pc() == address) alone->passed = address;
  }
  space_->memory.replant();
}

void PtraceHost::restart(TracedThread& thread) {
  const bool sees_calls = space_->watches.pages().is_active();
  if (!is_stepping(thread)) return thread.restart(sees_calls ? Pace::SystemCall : Pace::Free);
  // A step over a system call would hide its beginning.
  thread.restart(sees_calls && thread.is_before_system_call(space_->memory) ? Pace::SystemCall
                                                                            : Pace::Instruction);
}

}  // namespace wavestep::target
