#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/address.h"
#include "support/lane_mask.h"

namespace wavestep {

/// How a host thread or a wave is to move. Whatever the motion, it first executes the instruction
/// that it stands on, even if that has a breakpoint, and any later breakpoint stops it.
struct Motion {
  /// Execute one instruction, and go on while the pc is inside `range`.
  bool step = false;
  AddressRange range;
  /// With `step`, on a wave: also go on while all of these lanes, if any, are off in EXEC.
  LaneMask awaited_lanes = 0;
  /// Without `step`: addresses at which this thread, and no other, is to stop.
  std::vector<uint64_t> destinations;

  /// Whether a thread that has moved, and now has these active lanes, is done.
  bool ends_at(uint64_t pc, LaneMask active) const {
    if (!step) return std::ranges::count(destinations, pc) != 0;
    return !range.contains(pc) && (awaited_lanes == 0 || (active & awaited_lanes) != 0);
  }

  static Motion run() { return {}; }
  static Motion instruction() { return {.step = true}; }
  static Motion through(AddressRange range) { return {.step = true, .range = range}; }
  static Motion until_active(LaneMask lanes) { return {.step = true, .awaited_lanes = lanes}; }
  static Motion to(std::vector<uint64_t> addresses) {
    return {.destinations = std::move(addresses)};
  }
};

}  // namespace wavestep
