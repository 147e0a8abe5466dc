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
  /// HIP's threadIdx.
  target::Dim3 position_of(unsigned lane) const;
  /// Nothing if the work-item is not in this wave.
  std::optional<unsigned> lane_at(const target::Dim3& position) const;

 private:
  target::Dim3
      size_{};  ///< Of this workgroup, which is smaller than the others at the grid's edge.
  unsigned first_item_;
  unsigned lane_count_;
};

/// HIP's gridDim.
target::Dim3 workgroup_counts(const target::Dispatch& dispatch);

}  // namespace wavestep::engine
