#include "engine/process/wave_geometry.h"

#include <algorithm>

#include "support/error.h"

namespace wavestep::engine {

WaveGeometry::WaveGeometry(const target::Wave& wave, const target::Dispatch& dispatch)
    : first_item_(wave.index_in_workgroup * wave.lane_count), lane_count_(wave.lane_count) {
  if (wave.is_stray()) return;
  for (size_t axis = 0; axis < size_.size(); ++axis) {
    const uint32_t start = wave.workgroup[axis] * dispatch.workgroup[axis];
    size_[axis] = std::min(dispatch.workgroup[axis], dispatch.grid[axis] - start);
  }
}

unsigned WaveGeometry::used_lanes() const {
  if (!is_known()) return lane_count_;
  return std::min(lane_count_, size_[0] * size_[1] * size_[2] - first_item_);
}

target::Dim3 WaveGeometry::position_of(unsigned lane) const {
  if (!is_known()) fail("The GPU has not noted which work-items this wave has.");
  const unsigned item = first_item_ + lane;
  return {item % size_[0], item / size_[0] % size_[1], item / (size_[0] * size_[1])};
}

std::optional<unsigned> WaveGeometry::lane_at(const target::Dim3& position) const {
  if (position[0] >= size_[0] || position[1] >= size_[1] || position[2] >= size_[2]) {
    return std::nullopt;
  }
  const unsigned item = (position[2] * size_[1] + position[1]) * size_[0] + position[0];
  if (item < first_item_ || item >= first_item_ + lane_count_) return std::nullopt;
  return item - first_item_;
}

target::Dim3 workgroup_counts(const target::Dispatch& dispatch) {
  target::Dim3 counts{};
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    counts[axis] = (dispatch.grid[axis] - 1) / dispatch.workgroup[axis] + 1;
  }
  return counts;
}

}  // namespace wavestep::engine
