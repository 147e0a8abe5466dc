#pragma once

#include "vgpu/isa/operation.h"

namespace wavestep::vgpu::gfx9 {

/// The spaces in which opcodes are numbered. VOPC, VOP2 and VOP1 lie within VOP3's.
enum class OpcodeSpace : uint8_t {
  Sop2,
  Sopk,
  Sop1,
  Sopc,
  Sopp,
  Smem,
  Vop3,
  Vop3p,
  Ds,
  Flat,
  Scratch,
  Global,
  Mubuf,
  Mtbuf,
  Mimg,
};

constexpr unsigned kFirstVop2 = 256, kFirstVop1 = 320;

struct Opcode {
  const Operation* operation = nullptr;  ///< Its handler is null if it is not implemented.
  const Operation* saturating = nullptr;
};

/// `operation` is null if there is no such instruction.
Opcode find_opcode(OpcodeSpace space, unsigned number);

}  // namespace wavestep::vgpu::gfx9
