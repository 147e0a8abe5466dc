#pragma once

#include <cstdint>
#include <vector>

#include "findings/finding.h"
#include "vgpu/device/workgroup.h"

namespace wavestep::vgpu {

/// As much of a dispatch as it takes to name its work-items, also after it has ended.
class Grid {
 public:
  Grid() = default;
  explicit Grid(const RunningDispatch& dispatch);

  unsigned waves_per_workgroup() const { return waves_per_workgroup_; }
  /// The call that wrote its packet.
  findings::Party launcher() const { return {.ring = ring_, .packet = packet_}; }
  /// Without a place in the code.
  findings::Party work_item(uint64_t workgroup, unsigned wave, unsigned lane) const;

 private:
  uint64_t entry_ = 0;
  uint64_t first_wave_ = 0;
  uint64_t ring_ = 0;
  uint64_t packet_ = 0;
  Extent3 size_{};
  Extent3 workgroup_size_{};
  unsigned waves_per_workgroup_ = 1;
  unsigned lane_count_ = 0;
};

/// Innermost first.
std::vector<uint64_t> return_addresses_of(const WaveState& wave);

/// A work-item at an instruction of the function that its wave is in now.
findings::Party party_of(const Workgroup& workgroup, unsigned wave, unsigned lane, uint64_t pc);

}  // namespace wavestep::vgpu
