#include "target/ptrace/traced_thread.h"

#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace wavestep::target {
namespace {

constexpr uint64_t signal_bit(int signal) { return uint64_t{1} << (signal - 1); }

// If one of these is blocked when an instruction raises it, the kernel drops the program's handler.
constexpr uint64_t kSynchronousSignals = signal_bit(SIGSEGV) | signal_bit(SIGBUS) |
                                         signal_bit(SIGILL) | signal_bit(SIGFPE) |
                                         signal_bit(SIGTRAP) | signal_bit(SIGSYS);

}  // namespace

void TracedThread::restart(bool single_step, int with_signal) {
  registers.flush();
  ptrace(single_step ? PTRACE_SINGLESTEP : PTRACE_CONT, id, nullptr, with_signal);
  moving = true;
  single_stepping = single_step;
}

int TracedThread::step_now() {
  uint64_t mask = 0;
  ptrace(PTRACE_GETSIGMASK, id, sizeof mask, &mask);
  const uint64_t quiet = mask | ~kSynchronousSignals;
  ptrace(PTRACE_SETSIGMASK, id, sizeof quiet, &quiet);

  int status = 0;
  do {  // An interrupt left over from an earlier hold may come first.
    restart(true);
    TEMP_FAILURE_RETRY(waitpid(id, &status, __WALL));
  } while (status >> 16 == PTRACE_EVENT_STOP);

  moving = false;
  ptrace(PTRACE_SETSIGMASK, id, sizeof mask, &mask);
  return status;
}

std::optional<uint64_t> TracedThread::map_code(ProcessMemory& memory, uint64_t hint, size_t size) {
  constexpr std::array<uint8_t, 2> kSyscall = {0x0f, 0x05};
  const user_regs_struct before = registers.general();
  const AddressRange borrowed{before.rip, before.rip + kSyscall.size()};
  Bytes code(kSyscall.size());
  if (memory.read(borrowed.begin, code) != code.size()) return std::nullopt;

  user_regs_struct call = before;
  call.orig_rax = ~0ULL;
  call.rax = SYS_mmap;
  call.rdi = hint;
  call.rsi = size;
  call.rdx = PROT_READ | PROT_EXEC;
  call.r10 = MAP_PRIVATE | MAP_ANONYMOUS;
  call.r8 = ~0ULL;
  call.r9 = 0;
  registers.set_general(call);
  memory.write(borrowed.begin, bytes_of(kSyscall));
  memory.lift(borrowed);
  step_now();
  const user_regs_struct after = registers.general();
  memory.write(borrowed.begin, code);
  registers.set_general(before);

  if (after.rip != borrowed.end || static_cast<int64_t>(after.rax) < 0) return std::nullopt;
  return after.rax;
}

bool TracedThread::has_unreported_trap() const {
  std::array<siginfo_t, 1> pending{};
  for (__ptrace_peeksiginfo_args next{.nr = 1};
       ptrace(PTRACE_PEEKSIGINFO, id, &next, pending.data()) == 1; ++next.off) {
    // Only the kernel's own have a positive code, and those cannot be blocked.
    if (pending[0].si_signo == SIGTRAP && pending[0].si_code > 0) return true;
  }
  return false;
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
