#include "target/ptrace/thread_registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace wavestep::target {
namespace {

using General = user_regs_struct;

struct GeneralRegister {
  RegisterId id;
  unsigned long long General::* field;
  size_t size = 8;
};

constexpr GeneralRegister kGeneralRegisters[] = {
    {x86::kRax, &General::rax},        {x86::kRdx, &General::rdx},
    {x86::kRcx, &General::rcx},        {x86::kRbx, &General::rbx},
    {x86::kRsi, &General::rsi},        {x86::kRdi, &General::rdi},
    {x86::kRbp, &General::rbp},        {x86::kRsp, &General::rsp},
    {x86::kR8, &General::r8},          {x86::kR9, &General::r9},
    {x86::kR8 + 2, &General::r10},     {x86::kR8 + 3, &General::r11},
    {x86::kR12, &General::r12},        {x86::kR12 + 1, &General::r13},
    {x86::kR12 + 2, &General::r14},    {x86::kR15, &General::r15},
    {x86::kRip, &General::rip},        {x86::kEflags, &General::eflags, 4},
    {x86::kEs, &General::es, 4},       {x86::kCs, &General::cs, 4},
    {x86::kSs, &General::ss, 4},       {x86::kDs, &General::ds, 4},
    {x86::kFs, &General::fs, 4},       {x86::kGs, &General::gs, 4},
    {x86::kFsBase, &General::fs_base}, {x86::kGsBase, &General::gs_base},
};

/// Empty if the register is not in this set.
ByteSpan bytes_in(General& registers, RegisterId id) {
  const auto* found = std::ranges::find(kGeneralRegisters, id, &GeneralRegister::id);
  if (found == std::end(kGeneralRegisters)) return {};
  return writable_bytes_of(registers.*found->field).first(found->size);
}

ByteSpan bytes_in(user_fpregs_struct& registers, RegisterId id) {
  constexpr size_t kSlot = 16;
  if (id - x86::kXmm0 < 16) {
    return writable_bytes_of(registers.xmm_space).subspan((id - x86::kXmm0) * kSlot, kSlot);
  }
  if (id - x86::kSt0 < 8) {
    return writable_bytes_of(registers.st_space).subspan((id - x86::kSt0) * kSlot, kSlot);
  }
  return id == x86::kMxcsr ? writable_bytes_of(registers.mxcsr) : ByteSpan{};
}

void overwrite(ByteSpan target, ByteView value) {
  std::copy_n(value.begin(), std::min(value.size(), target.size()), target.begin());
}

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
  constexpr size_t kLargestExtendedState = 16384;  // With AMX it is 11008 bytes.
  Bytes saved = to_bytes(general());
  saved.resize(sizeof(General) + kLargestExtendedState);
  iovec extended{saved.data() + sizeof(General), kLargestExtendedState};
  if (ptrace(PTRACE_GETREGSET, thread_, NT_X86_XSTATE, &extended) != 0) {
    fail_with_errno("Cannot read registers");
  }
  saved.resize(sizeof(General) + extended.iov_len);
  return saved;
}

void ThreadRegisters::restore(ByteView saved) {
  General values{};
  overwrite(writable_bytes_of(values), saved);
  set_general(values);
  const ByteView rest = saved.subspan(sizeof values);
  iovec extended{const_cast<std::byte*>(rest.data()), rest.size()};
  if (ptrace(PTRACE_SETREGSET, thread_, NT_X86_XSTATE, &extended) != 0) {
    fail_with_errno("Cannot write registers");
  }
}

bool ThreadRegisters::in_interrupted_system_call() {
  // ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK, which only a tracer
  // sees.
  const auto error = -static_cast<long long>(general().rax);
  return static_cast<long long>(general().orig_rax) >= 0 &&
         (error == 512 || error == 513 || error == 514 || error == 516);
}

void ThreadRegisters::flush() {
  if (std::exchange(changed_, false)) ptrace(PTRACE_SETREGS, thread_, nullptr, &*general_);
  general_.reset();
}

}  // namespace wavestep::target
