#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "vgpu/isa/watches.h"

namespace wavestep::vgpu {

/// Adds a watch of a wave's interleaved private memory as one watch for each lane.
inline void add_lane_watches(std::vector<Watch>& list, Watch watch, unsigned lane_count) {
  const auto lane_bytes_below = [&](uint64_t offset) {
    const uint64_t row = uint64_t{4} * lane_count, first = uint64_t{4} * watch.lane;
    return offset / row * 4 + std::clamp(offset % row, first, first + 4) - first;
  };
  const AddressRange whole = watch.range;
  watch.space = AddressSpace::PrivateLane;
  for (watch.lane = 0; watch.lane < lane_count; ++watch.lane) {
    watch.range = {lane_bytes_below(whole.begin), lane_bytes_below(whole.end)};
    if (!watch.range.empty()) list.push_back(watch);
  }
}

}  // namespace wavestep::vgpu
