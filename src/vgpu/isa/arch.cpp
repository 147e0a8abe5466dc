#include "vgpu/isa/arch.h"

#include <algorithm>
#include <array>

namespace wavestep::vgpu {
namespace {

constexpr std::array kArchs = {
    Arch{.name = "gfx90a",
         .version = 90010,
         .wave_size = 64,
         .encoding = Encoding::Cdna2,
         .scratch = ScratchScheme::BufferDescriptor,
         .sgprs = 102,
         .vgpr_granule = 8,
         .has_agprs = true,
         .lds_size = 64 * 1024,
         .private_granule = 1024,
         .max_private_granules = 0x1fff},
    Arch{.name = "gfx942",
         .version = 90402,
         .wave_size = 64,
         .encoding = Encoding::Cdna3,
         .scratch = ScratchScheme::Architected,
         .sgprs = 102,
         .vgpr_granule = 8,
         .has_agprs = true,
         .lds_size = 64 * 1024,
         .private_granule = 1024,
         .max_private_granules = 0x1fff},
    Arch{.name = "gfx1100",
         .version = 110000,
         .wave_size = 32,
         .encoding = Encoding::Rdna3,
         .scratch = ScratchScheme::Architected,
         .sgprs = 106,
         .vgpr_granule = 8,
         .lds_size = 64 * 1024,
         .private_granule = 256,
         .max_private_granules = 0x7fff},
};

}  // namespace

std::span<const Arch> supported_archs() { return kArchs; }

const Arch* find_arch(std::string_view name) {
  const auto* found = std::ranges::find(kArchs, name, &Arch::name);
  return found == kArchs.end() ? nullptr : found;
}

}  // namespace wavestep::vgpu
