#include "vgpu/isa/decoder.h"

#include "vgpu/isa/gfx9/formats.h"

namespace wavestep::vgpu {

Instruction decode(const Arch& arch, InstructionWords words) { return gfx9::decode(arch, words); }

}  // namespace wavestep::vgpu
