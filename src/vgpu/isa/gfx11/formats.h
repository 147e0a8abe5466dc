#pragma once

#include "vgpu/isa/formats/common.h"

namespace wavestep::vgpu::gfx11 {

Instruction decode(const Arch& arch, InstructionWords words);

// In vector_formats.cpp.
void decode_vop1(Builder& b);
void decode_vop2(Builder& b);
void decode_vopc(Builder& b);
void decode_vop3(Builder& b);
void decode_vop3p(Builder& b);
void decode_vopd(Builder& b);

}  // namespace wavestep::vgpu::gfx11
