#include "vgpu/isa/decoder.h"

#include "vgpu/isa/gfx11/formats.h"
#include "vgpu/isa/gfx9/formats.h"

namespace wavestep::vgpu {

Instruction decode(const Arch& arch, InstructionWords words) {
  return arch.is_rdna() ? gfx11::decode(arch, words) : gfx9::decode(arch, words);
}

}  // namespace wavestep::vgpu
