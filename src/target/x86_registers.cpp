#include "target/x86_registers.h"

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

}  // namespace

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

}  // namespace wavestep::target
