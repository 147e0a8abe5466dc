#pragma once

#include <span>

#include "vgpu/isa/arch.h"
#include "vgpu/isa/instruction.h"

namespace wavestep::vgpu {

constexpr size_t kMaxInstructionDwords = 3;
/// Words past the end count as zero.
using InstructionWords = std::span<const uint32_t>;

/// Any bits give an instruction that is safe to run: its handler stops the wave if they are illegal
/// or unimplemented. `operation` is set whenever the opcode exists; the address is left to the
/// caller.
Instruction decode(const Arch& arch, InstructionWords words);

}  // namespace wavestep::vgpu
