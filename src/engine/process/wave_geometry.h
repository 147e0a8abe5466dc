#pragma once

#include <optional>

#include "target/gpu_objects.h"

namespace wavestep::engine {

/// Which work-items a wave's lanes are.
class WaveGeometry {
 public:
  WaveGeometry(const target::Wave& wave, const target::Dispatch& dispatch);

  /// Lanes past these have no work-item: the workgroup ends before the wave does.
  unsigned used_lanes() const;
  /// HIP's threadIdx. Throws for a stray wave.
  target::Dim3 position_of(unsigned lane) const;
  /// Nothing if the work-item is not in this wave.
  std::optional<unsigned> lane_at(const target::Dim3& position) const;

 private:
  bool is_known() const { return size_[0] != 0; }

  /// Of this workgroup, which is smaller than the others at the grid's edge.
  target::Dim3 size_{};
  unsigned first_item_;
  unsigned lane_count_;
};

/// HIP's gridDim.
target::Dim3 workgroup_counts(const target::Dispatch& dispatch);

}  // namespace wavestep::engine
