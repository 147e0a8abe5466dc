#pragma once

#include "vgpu/isa/wave_state.h"

namespace wavestep::vgpu {

/// Which operands of a relative move have M0 added to their register numbers.
enum class Relative : uint8_t {
  Source,
  Destination,
  Both,
  Apart,  ///< Each has a field of M0 to itself.
};

struct RelativeSteps {
  RelativeSteps(Relative which, const WaveState& wave) {
    const uint32_t m0 = wave.scalars[kM0];
    if (which != Relative::Destination) source = which == Relative::Apart ? m0 & 0x3ff : m0;
    if (which != Relative::Source) destination = which == Relative::Apart ? m0 >> 16 & 0x3ff : m0;
  }

  uint32_t source = 0;
  uint32_t destination = 0;
};

}  // namespace wavestep::vgpu
