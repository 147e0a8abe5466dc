#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavestep::vgpu {

/// How instructions are laid out in bits. What they do is described apart from this.
enum class Encoding : uint8_t { Gfx9 };

/// How a wave finds its private memory.
enum class ScratchScheme : uint8_t {
  /// The kernel is given a buffer descriptor and its wave's offset, and sets FLAT_SCRATCH itself.
  /// Its stack pointer counts bytes for the whole wave.
  BufferDescriptor,
};

/// What sets one GPU target apart from the others.
struct Arch {
  std::string_view name;  ///< As in --offload-arch.
  uint32_t version = 0;   ///< As the driver reports it: 90010 for gfx90a.
  unsigned wave_size = 0;
  Encoding encoding = Encoding::Gfx9;
  ScratchScheme scratch = ScratchScheme::BufferDescriptor;
  unsigned vgpr_granule = 0;  ///< The unit of the kernel descriptor's VGPR count.
  uint32_t lds_size = 0;
  bool packed_work_item_ids = false;  ///< v0 holds x, y and z, in ten bits each.
};

std::span<const Arch> supported_archs();

/// Null if the target is not supported.
const Arch* find_arch(std::string_view name);

}  // namespace wavestep::vgpu
