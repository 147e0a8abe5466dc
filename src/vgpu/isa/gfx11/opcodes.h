#pragma once

#include "vgpu/isa/opcode_table.h"

namespace wavestep::vgpu::gfx11 {

/// Where the short forms lie among VOP3's opcodes. Comparisons come first.
constexpr unsigned kFirstCompareToExec = 128, kFirstVop2 = 256, kFirstVop1 = 384;

const OpcodeTable& opcodes();

}  // namespace wavestep::vgpu::gfx11
