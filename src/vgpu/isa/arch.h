#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavestep::vgpu {

/// How instructions and descriptors are laid out in bits. What they do is described apart from
/// this. The two CDNA generations share the formats of gfx9.
enum class Encoding : uint8_t { Cdna2, Cdna3, Rdna3 };

/// How a wave finds its private memory.
enum class ScratchScheme : uint8_t {
  /// The kernel is given a buffer descriptor and its wave's offset, and sets FLAT_SCRATCH itself.
  /// Its stack pointer counts bytes for the whole wave.
  BufferDescriptor,
  /// The wave starts with FLAT_SCRATCH set. Its stack pointer counts bytes for one lane.
  Architected,
};

/// What sets one GPU target apart from the others.
struct Arch {
  std::string_view name;   ///< As in --offload-arch.
  uint32_t version = 0;    ///< As the driver reports it: 90010 for gfx90a.
  unsigned wave_size = 0;  ///< Where this is 32, each kernel chooses between 32 and 64.
  Encoding encoding = Encoding::Cdna2;
  ScratchScheme scratch = ScratchScheme::BufferDescriptor;
  unsigned sgprs = 0;
  /// The unit of the kernel descriptor's VGPR count, in a wave of `wave_size`.
  unsigned vgpr_granule = 0;
  bool has_agprs = false;
  uint32_t lds_size = 0;  ///< The most that one workgroup can have.
  /// COMPUTE_TMPRING_SIZE counts a wave's private memory in this unit, up to this many.
  uint32_t private_granule = 0;
  uint32_t max_private_granules = 0;

  constexpr bool is_rdna() const { return encoding == Encoding::Rdna3; }
};

std::span<const Arch> supported_archs();

/// Null if the target is not supported.
const Arch* find_arch(std::string_view name);

}  // namespace wavestep::vgpu
