#pragma once

#include <bit>
#include <cstdint>

namespace wavestep {

/// One bit for each lane of a wave.
using LaneMask = uint64_t;

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, unsigned lane) { return (lanes & lane_bit(lane)) != 0; }
constexpr LaneMask first_lanes(unsigned count) {
  return count >= 64 ? ~LaneMask{0} : lane_bit(count) - 1;
}

template <class Visit>
void for_each_lane(LaneMask lanes, Visit&& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

}  // namespace wavestep
