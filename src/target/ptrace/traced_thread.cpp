#include "target/ptrace/traced_thread.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <cerrno>

namespace wavestep::target {
namespace {

// If one of these is blocked when an instruction raises it, the kernel drops the program's handler.
constexpr uint64_t kSynchronousSignals = signal_bit(SIGSEGV) | signal_bit(SIGBUS) |
                                         signal_bit(SIGILL) | signal_bit(SIGFPE) |
                                         signal_bit(SIGTRAP) | signal_bit(SIGSYS);

constexpr std::array kArgumentRegisters = {&user_regs_struct::rdi, &user_regs_struct::rsi,
                                           &user_regs_struct::rdx, &user_regs_struct::r10,
                                           &user_regs_struct::r8,  &user_regs_struct::r9};

constexpr uint64_t kRedZone = 128;

}  // namespace

void TracedThread::restart(Pace new_pace, int with_signal) {
  constexpr std::array kRequests = {PTRACE_CONT, PTRACE_SINGLESTEP, PTRACE_SYSCALL};
  registers.flush();
  ptrace(kRequests[static_cast<size_t>(new_pace)], id, nullptr, with_signal);
  moving = true;
  is_in_vfork = false;
  pace = new_pace;
}

void TracedThread::go_on() {
  if (is_interrupted) interrupt();
  restart(pace);
}

void TracedThread::interrupt() {
  ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
  is_interrupted = true;
}

void TracedThread::note_stop(const TaskStatus& status) {
  moving = false;
  can_take_signal = status.signal() != 0;
  is_in_vfork = status.event() == PTRACE_EVENT_VFORK;
  is_interrupted = false;
  registers.repeat_abandoned_wait();
}

std::optional<TracedThread> TracedThread::take_new_task() {
  unsigned long message = 0;
  if (ptrace(PTRACE_GETEVENTMSG, id, nullptr, &message) != 0) return std::nullopt;
  const auto task = static_cast<pid_t>(message);
  if (task == 0 || !statuses.await_first_stop(task)) return std::nullopt;
  // The kind of event goes by the exit signal, which does not tell threads from processes.
  return TracedThread(task, tgkill(process, task, 0) == 0 ? process : task, statuses);
}

bool TracedThread::advance_now(Pace how) {
  if (moving) return false;
  const uint64_t mask = blocked_signals();
  block_signals(~kSynchronousSignals);

  std::optional<TaskStatus> status;
  do {  // An interrupt left over from an earlier hold may come first.
    restart(how);
    status = statuses.next_of(id);
  } while (status && status->event() == PTRACE_EVENT_STOP);

  block_signals(mask);
  if (!status) return false;
  if (status->signal() == 0) {
    statuses.put_back(*status);
    return false;
  }
  note_stop(*status);
  return true;
}

void TracedThread::finish_system_call() {
  restart(Pace::SystemCall);
  const std::optional<TaskStatus> status = statuses.next_of(id);
  if (status && status->is_system_call()) {
    note_stop(*status);
  } else if (status) {
    statuses.put_back(*status);
  }
}

int64_t TracedThread::inject(ProcessMemory& memory, const SystemCall& call) {
  const std::optional<uint64_t> site = memory.system_call_site();
  if (!site || moving || is_in_vfork) return -ESRCH;
  const user_regs_struct before = registers.general();
  const siginfo_t details = stop_details();

  user_regs_struct values = before;
  values.rip = *site;
  values.orig_rax = ~0ULL;
  values.rax = call.number;
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    values.*kArgumentRegisters[index] = call.arguments[index];
  }
  registers.set_general(values);
  // SIGSTOP cannot be put off by blocking it.
  while (advance_now(Pace::Instruction) && stop_details().si_signo == SIGSTOP) signal = SIGSTOP;
  if (moving) return -ESRCH;

  const user_regs_struct after = registers.general();
  const bool was_refused = stop_details().si_signo != SIGTRAP;  // By a seccomp filter, say.
  registers.set_general(before);
  ptrace(PTRACE_SETSIGINFO, id, nullptr, &details);
  return was_refused ? -EPERM : static_cast<int64_t>(after.rax);
}

int64_t TracedThread::inject(ProcessMemory& memory, SystemCall call, size_t pointer_argument,
                             ByteSpan data) {
  const uint64_t scratch = registers.general().rsp - kRedZone - data.size();
  Bytes before(data.size());
  before.resize(memory.read(scratch, before));
  memory.write(scratch, data);
  call.arguments[pointer_argument] = scratch;
  const int64_t result = inject(memory, call);
  memory.read(scratch, data);
  memory.write(scratch, before);
  return result;
}

SystemCall TracedThread::system_call() {
  SystemCall call{.number = registers.general().orig_rax};
  std::ranges::transform(kArgumentRegisters, call.arguments.begin(),
                         [&](auto field) { return registers.general().*field; });
  return call;
}

bool TracedThread::is_before_system_call(const ProcessMemory& memory) {
  if (registers.in_interrupted_system_call()) return true;
  uint16_t code = 0;
  memory.read(registers.pc(), writable_bytes_of(code));
  return code == kSystemCallInstruction;
}

siginfo_t TracedThread::stop_details() const {
  siginfo_t details{};
  ptrace(PTRACE_GETSIGINFO, id, nullptr, &details);
  return details;
}

uint64_t TracedThread::blocked_signals() const {
  uint64_t mask = 0;
  ptrace(PTRACE_GETSIGMASK, id, sizeof mask, &mask);
  return mask;
}

void TracedThread::block_signals(uint64_t mask) const {
  ptrace(PTRACE_SETSIGMASK, id, sizeof mask, &mask);
}

std::vector<siginfo_t> TracedThread::pending_signals(bool shared) const {
  std::vector<siginfo_t> pending;
  __ptrace_peeksiginfo_args next{.flags = shared ? uint32_t{PTRACE_PEEKSIGINFO_SHARED} : 0U,
                                 .nr = 1};
  for (siginfo_t one{}; ptrace(PTRACE_PEEKSIGINFO, id, &next, &one) == 1; ++next.off) {
    pending.push_back(one);
  }
  return pending;
}

bool TracedThread::has_unreported_trap() const {
  // Only the kernel's own have a positive code, and those cannot be blocked.
  return std::ranges::any_of(pending_signals(false), [](const siginfo_t& one) {
    return (one.si_signo == SIGTRAP && one.si_code > 0) ||
           (one.si_signo == SIGSEGV && one.si_code == SEGV_PKUERR);
  });
}

void TracedThread::leave_detour() {
  if (!detour) return;
  const uint64_t progress = registers.pc() - detour->copy;
  if (progress <= detour->size) registers.set_pc(detour->original + progress);
  // A restarted system call goes back to the breakpoint too.
  if (progress == 0 || (progress == detour->size && registers.in_interrupted_system_call())) {
    passed = detour->original;
  }
  detour.reset();
}

}  // namespace wavestep::target
