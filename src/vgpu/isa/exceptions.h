#pragma once

#include "vgpu/isa/execution.h"

namespace wavestep::vgpu {

/// The causes of arithmetic exceptions, numbered as in TRAPSTS and in MODE's mask.
enum Cause : uint8_t {
  InvalidOperation = 1 << 0,
  DenormalInput = 1 << 1,
  FloatDivisionByZero = 1 << 2,
  Overflow = 1 << 3,
  Underflow = 1 << 4,
  Inexact = 1 << 5,
  IntegerDivisionByZero = 1 << 6,
};
constexpr uint32_t kAllCauses = 0x7f;

/// Records in TRAPSTS what an instruction with plain operands would raise, and stops the wave if
/// MODE enables any of it. `handler` is the operation's. The instruction is not carried out.
void raise_exceptions(Execution& x, const Instruction& in, Handler handler);

}  // namespace wavestep::vgpu
