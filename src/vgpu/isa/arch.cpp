#include "vgpu/isa/arch.h"

#include <algorithm>
#include <array>

namespace wavestep::vgpu {
namespace {

constexpr std::array kArchs = {
    Arch{.name = "gfx90a",
         .version = 90010,
         .wave_size = 64,
         .encoding = Encoding::Gfx9,
         .scratch = ScratchScheme::BufferDescriptor,
         .vgpr_granule = 8,
         .lds_size = 64 * 1024,
         .packed_work_item_ids = true},
};

}  // namespace

std::span<const Arch> supported_archs() { return kArchs; }

const Arch* find_arch(std::string_view name) {
  const auto* found = std::ranges::find(kArchs, name, &Arch::name);
  return found == kArchs.end() ? nullptr : found;
}

}  // namespace wavestep::vgpu
