#pragma once

#include <cstdint>
#include <vector>

#include "vgpu/device/workgroup.h"

namespace wavestep::vgpu::record {

/// A dispatch's private memory, in this process.
struct PrivateMemory {
  std::byte* host = nullptr;
  /// How much of each wave's share may be anything but zeros. Most of a stack is never used.
  uint64_t reach = 0;

  ByteSpan of(const Workgroup& workgroup, unsigned wave) const;
};

/// All of a workgroup that its waves can see.
struct WorkgroupImage {
  struct Wave {
    bool has_ended = false;  ///< Then the rest is empty.
    WaveState state;
    Bytes private_memory;  ///< Without the zeros at its end.
  };

  WorkgroupImage(const Workgroup& workgroup, const PrivateMemory& memory);

  void restore(Workgroup& workgroup, const PrivateMemory& memory) const;
  /// Leaves out what the device itself changes when it stops a wave.
  bool matches(const Workgroup& workgroup) const;
  size_t memory() const;

  std::vector<Wave> waves;
  Bytes lds;
};

/// Prepares a new workgroup with zeros where it would have found what an earlier one left, so that
/// it needs no image.
void start_afresh(Workgroup& workgroup, const PrivateMemory& memory);

}  // namespace wavestep::vgpu::record
