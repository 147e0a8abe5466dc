#pragma once

#include "vgpu/isa/formats/common.h"

namespace wavestep::vgpu::gfx9 {

Instruction decode(const Arch& arch, InstructionWords words);

// In vector_formats.cpp.
void decode_vop1(Builder& b);
void decode_vop2(Builder& b);
void decode_vopc(Builder& b);
void decode_vop3(Builder& b);
void decode_vop3p(Builder& b);

// In matrix_formats.cpp.
void decode_matrix(Builder& b);

}  // namespace wavestep::vgpu::gfx9
