#include "target/ptrace/thread_registers.h"

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "support/error.h"
#include "target/x86_registers.h"

namespace wavestep::target {
namespace {

using General = user_regs_struct;

void overwrite(ByteSpan target, ByteView value) {
  std::copy_n(value.begin(), std::min(value.size(), target.size()), target.begin());
}

/// The registers beyond the general ones, as XSAVE lays them out. Empty if the thread is gone.
Bytes extended_state(pid_t thread) {
  constexpr size_t kLargest = 16384;  // With AMX it is 11008 bytes.
  Bytes state(kLargest);
  iovec whole{state.data(), state.size()};
  state.resize(ptrace(PTRACE_GETREGSET, thread, NT_X86_XSTATE, &whole) == 0 ? whole.iov_len : 0);
  return state;
}

bool set_extended_state(pid_t thread, ByteView state) {
  iovec whole{const_cast<std::byte*>(state.data()), state.size()};
  return ptrace(PTRACE_SETREGSET, thread, NT_X86_XSTATE, &whole) == 0;
}

constexpr unsigned kPkruComponent = 9;
constexpr size_t kPresentComponents = 512;  // Where XSAVE's header has a bit for each.

ByteSpan pkru_in(ByteSpan state) {
  static const size_t offset = [] {
    unsigned start = 0;
    unsigned ignored = 0;
    __get_cpuid_count(0xd, kPkruComponent, &ignored, &start, &ignored, &ignored);
    return start;
  }();
  return offset < state.size() ? state.subspan(offset, sizeof(uint32_t)) : ByteSpan{};
}

// ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK, which only a tracer sees.
constexpr long long kRestartUnlessHandled = -514;
constexpr long long kRestartCodes[] = {-512, -513, kRestartUnlessHandled, -516};

}  // namespace

const General& ThreadRegisters::general() {
  if (!general_) ptrace(PTRACE_GETREGS, thread_, nullptr, &general_.emplace());
  return *general_;
}

void ThreadRegisters::set_general(const General& values) {
  general_ = values;
  changed_ = true;
}

void ThreadRegisters::set_pc(uint64_t pc) {
  General values = general();
  values.rip = pc;
  set_general(values);
}

std::optional<Bytes> ThreadRegisters::read(RegisterId id) {
  General values = general();
  if (const ByteSpan bytes = bytes_in(values, id); !bytes.empty()) {
    return Bytes(bytes.begin(), bytes.end());
  }
  user_fpregs_struct floats{};
  const ByteSpan bytes = bytes_in(floats, id);
  if (bytes.empty() || ptrace(PTRACE_GETFPREGS, thread_, nullptr, &floats) != 0) {
    return std::nullopt;
  }
  return Bytes(bytes.begin(), bytes.end());
}

void ThreadRegisters::write(RegisterId id, ByteView value) {
  General values = general();
  if (const ByteSpan bytes = bytes_in(values, id); !bytes.empty()) {
    overwrite(bytes, value);
    // Otherwise the kernel would wind the new pc back, to restart an interrupted system call.
    if (id == x86::kRip) values.orig_rax = ~0ULL;
    set_general(values);
    return;
  }
  user_fpregs_struct floats{};
  const ByteSpan bytes = bytes_in(floats, id);
  if (bytes.empty()) fail("Register {} cannot be written.", id);
  ptrace(PTRACE_GETFPREGS, thread_, nullptr, &floats);
  overwrite(bytes, value);
  if (ptrace(PTRACE_SETFPREGS, thread_, nullptr, &floats) != 0) {
    fail_with_errno("Cannot write registers");
  }
}

Bytes ThreadRegisters::save() {
  Bytes saved = extended_state(thread_);
  if (saved.empty()) fail_with_errno("Cannot read registers");
  const ByteView first = bytes_of(general());
  saved.insert(saved.begin(), first.begin(), first.end());
  return saved;
}

void ThreadRegisters::restore(ByteView saved) {
  General values{};
  overwrite(writable_bytes_of(values), saved);
  set_general(values);
  if (!set_extended_state(thread_, saved.subspan(sizeof values))) {
    fail_with_errno("Cannot write registers");
  }
}

bool ThreadRegisters::in_interrupted_system_call() {
  return static_cast<long long>(general().orig_rax) >= 0 &&
         std::ranges::count(kRestartCodes, static_cast<long long>(general().rax)) != 0;
}

void ThreadRegisters::repeat_abandoned_wait() {
  // See "Interruption of system calls and library functions by stop signals" in signal(7).
  constexpr unsigned long long kWaits[] = {SYS_epoll_wait,      SYS_epoll_pwait, SYS_epoll_pwait2,
                                           SYS_rt_sigtimedwait, SYS_semop,       SYS_semtimedop};
  General values = general();
  if (static_cast<long long>(values.rax) == -EINTR &&
      std::ranges::count(kWaits, values.orig_rax) != 0) {
    values.rax = kRestartUnlessHandled;
    set_general(values);
  }
}

uint32_t ThreadRegisters::key_rights() const {
  Bytes state = extended_state(thread_);
  return to_unsigned(pkru_in(state));
}

void ThreadRegisters::set_key_rights(uint32_t mask, uint32_t rights) const {
  Bytes state = extended_state(thread_);
  const ByteSpan pkru = pkru_in(state);
  const uint32_t changed = (to_unsigned(pkru) & ~mask) | rights;
  if (pkru.empty() || changed == to_unsigned(pkru)) return;
  overwrite(pkru, bytes_of(changed));
  state[kPresentComponents + kPkruComponent / 8] |= std::byte{1 << kPkruComponent % 8};
  set_extended_state(thread_, state);
}

void ThreadRegisters::flush() {
  if (std::exchange(changed_, false)) ptrace(PTRACE_SETREGS, thread_, nullptr, &*general_);
  general_.reset();
}

}  // namespace wavestep::target
