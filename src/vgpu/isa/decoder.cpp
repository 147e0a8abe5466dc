#include "vgpu/isa/decoder.h"

#include "vgpu/isa/gfx9/formats.h"

namespace wavestep::vgpu {

Instruction decode(const Arch& arch, InstructionWords words) {
  constexpr std::array kDecoderByEncoding = {gfx9::decode};
  return kDecoderByEncoding[static_cast<size_t>(arch.encoding)](words);
}

}  // namespace wavestep::vgpu
