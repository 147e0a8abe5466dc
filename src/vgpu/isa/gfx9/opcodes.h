#pragma once

#include "vgpu/isa/arch.h"
#include "vgpu/isa/opcode_table.h"

namespace wavestep::vgpu::gfx9 {

const OpcodeTable& opcodes(Encoding encoding);

}  // namespace wavestep::vgpu::gfx9
