#pragma once

#include "vgpu/isa/gfx9/builder.h"

namespace wavestep::vgpu::gfx9 {

Instruction decode(InstructionWords words);

// In vector_formats.cpp.
void decode_vop1(Builder& b);
void decode_vop2(Builder& b);
void decode_vopc(Builder& b);
void decode_vop3(Builder& b);
void decode_vop3p(Builder& b);

}  // namespace wavestep::vgpu::gfx9
