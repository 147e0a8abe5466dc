#include "target/ptrace/page_tracker.h"

#include <linux/rseq.h>
#include <sys/syscall.h>

namespace wavestep::target {
namespace {

using Pace = TracedThread::Pace;

constexpr SystemCall kFaultAction{SYS_rt_sigaction, {SIGSEGV, 0, 0, sizeof(uint64_t)}};
constexpr size_t kNewAction = 1;
constexpr size_t kOldAction = 2;

SystemCall rseq_call(const __ptrace_rseq_configuration& area, uint64_t flags) {
  return {SYS_rseq, {area.rseq_abi_pointer, area.rseq_abi_size, flags, area.signature}};
}

/// What a string instruction has touched while its pointer went from `from` to `to`.
AddressRange swept(uint64_t from, uint64_t to, uint64_t element_size) {
  return from <= to ? AddressRange{from, to} : AddressRange{to, from} + element_size;
}

}  // namespace

void PageTracker::prepare(TracedThread& thread, ProcessMemory& memory) {
  if (thread.is_in_vfork || (!is_active() && !is_stale_ && threads_.empty())) return;
  // Before tagging, because this also grows the stack over a frame that has not been touched yet.
  if (is_active() && (is_stale_ || !fault_action_)) {
    keys_.enforce(thread, Guard::Nothing);
    thread.inject(memory, kFaultAction, kOldAction, writable_bytes_of(fault_action_.emplace()));
  }
  if (is_stale_) {
    is_whole_ = keys_.apply(thread, memory);
    is_stale_ = thread.moving;  // It has died, and the next thread has to do the work.
  }
  adjust_rseq(thread, memory);
  if (!is_active()) return forget(thread.id);
  threads_[thread.id].blocked_signals = thread.blocked_signals();
  keys_.enforce(thread, Guard::Accesses);
}

// The kernel writes to a thread's rseq(2) area after any preemption, and kills the thread if it
// cannot. Users of the area see when it is not registered, and make system calls instead.
void PageTracker::adjust_rseq(TracedThread& thread, ProcessMemory& memory) {
  auto& suspended = threads_[thread.id].suspended_rseq;
  __ptrace_rseq_configuration area{};
  if (suspended) {
    area = *suspended;
  } else {
    ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread.id, sizeof area, &area);
  }
  const bool is_guarded =
      keys_.wants_any(AddressRange{0, area.rseq_abi_size} + area.rseq_abi_pointer);
  if (is_guarded == suspended.has_value()) return;
  keys_.enforce(thread, Guard::Nothing);
  thread.inject(memory, rseq_call(area, is_guarded ? RSEQ_FLAG_UNREGISTER : 0));
  suspended = is_guarded ? std::optional(area) : std::nullopt;
}

void PageTracker::clean_copy(pid_t parent, TracedThread& child) const {
  if (!is_active()) return;
  PageTracker copy = *this;
  copy.threads_[child.id] = copy.threads_[parent];
  copy.track({});
  ProcessMemory memory(child.id);
  copy.prepare(child, memory);
}

PageTracker::Passage PageTracker::let_through(TracedThread& thread, ProcessMemory& memory,
                                              const siginfo_t& fault) {
  keys_.enforce(thread, Guard::Nothing);
  undo_forced_signal(thread, memory);
  Bytes code(kLongestX86Instruction);
  code.resize(memory.read(thread.registers.pc(), code));
  if (const auto string = as_string_instruction(code)) return pass_string(thread, memory, *string);

  const auto first_byte = [](const siginfo_t& signal) {
    return AddressRange{0, 1} + reinterpret_cast<uint64_t>(signal.si_addr);
  };
  const auto step = [&] {
    return thread.advance_now(Pace::Instruction) ? thread.stop_details() : siginfo_t{};
  };
  // A signal does not say which way the access went. A second try that may only read does.
  std::vector<Touch> touches;
  siginfo_t stop = fault;
  if (keys_.cause_of(fault) == Guard::Accesses) {
    keys_.enforce(thread, Guard::Writes);
    stop = step();
    keys_.enforce(thread, Guard::Nothing);
    if (!has_caused(stop) || stop.si_addr != fault.si_addr) touches.push_back({first_byte(fault)});
  }
  if (has_caused(stop)) {
    touches.push_back({first_byte(stop), true});
    stop = step();
  }
  if (stop.si_signo != SIGTRAP || stop.si_code != TRAP_TRACE) return {};
  return {std::move(touches), true};
}

// A step would do one element of a copy that may have millions.
PageTracker::Passage PageTracker::pass_string(TracedThread& thread, ProcessMemory& memory,
                                              const StringInstruction& string) {
  const user_regs_struct before = thread.registers.general();
  const uint64_t next = before.rip + string.size;
  memory.plant(next);
  const bool has_stopped = thread.advance_now(Pace::Free);
  memory.remove(next);
  if (!has_stopped) return {};

  const user_regs_struct after = thread.registers.general();
  Passage passage{.touches = {{swept(before.rdi, after.rdi, string.element_size), true}},
                  .is_complete = after.rip == next + 1};
  if (string.reads) passage.touches.push_back({swept(before.rsi, after.rsi, string.element_size)});
  if (passage.is_complete) thread.registers.set_pc(next);
  return passage;
}

// To force a SIGSEGV that is blocked or ignored, the kernel unblocks it and resets its action.
void PageTracker::undo_forced_signal(TracedThread& thread, ProcessMemory& memory) {
  const uint64_t blocked = threads_[thread.id].blocked_signals;
  const bool was_blocked = (blocked & signal_bit(SIGSEGV)) != 0;
  if (was_blocked) thread.block_signals(blocked);
  SignalAction action = fault_action_.value_or(SignalAction{});
  if (action.handler == reinterpret_cast<uint64_t>(SIG_IGN) ||
      (was_blocked && action.handler != reinterpret_cast<uint64_t>(SIG_DFL))) {
    thread.inject(memory, kFaultAction, kNewAction, writable_bytes_of(action));
  }
}

void PageTracker::enter_system_call(TracedThread& thread, ProcessMemory& memory) {
  keys_.enforce(thread, Guard::Nothing);
  const SystemCall call = thread.system_call();
  const AddressRange source = AddressRange{0, call.arguments[1]} + call.arguments[0];
  if (call.number != SYS_mremap || !keys_.wants_any(source)) return thread.go_on();

  // Tags split a mapping, and mremap(2) refuses parts. So the call is skipped, and made afresh.
  user_regs_struct values = thread.registers.general();
  values.orig_rax = ~0ULL;
  thread.registers.set_general(values);
  thread.finish_system_call();
  keys_.untag(thread, memory, source);
  is_stale_ = true;
  values.orig_rax = call.number;
  values.rax = thread.inject(memory, call);
  thread.registers.set_general(values);
}

std::vector<Touch> PageTracker::leave_system_call(TracedThread& thread,
                                                  const ProcessMemory& memory) {
  const SystemCall call = thread.system_call();
  const uint64_t result = thread.registers.general().rax;
  if (!is_active() || static_cast<int64_t>(result) < 0) return {};
  if (call.number == SYS_rt_sigaction && call.arguments[0] == SIGSEGV) fault_action_.reset();
  is_stale_ |= keys_.wants_any(call.number == SYS_brk
                                   ? AddressRange{std::exchange(heap_end_, result), result}
                                   : mapped_by(call, result));
  return touched_by(call, result, memory);
}

void PageTracker::enter_handler(TracedThread& thread, int signal) {
  keys_.enforce(thread, Guard::Nothing);
  if (signal == SIGSEGV) fault_action_.reset();  // It may be for one use only.
  thread.restart(Pace::Instruction, signal);
}

}  // namespace wavestep::target
