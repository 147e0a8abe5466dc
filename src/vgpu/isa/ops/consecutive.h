#pragma once

#include "vgpu/isa/execution.h"

namespace wavestep::vgpu {

/// Lane n at address 4n, for the instructions that have no vector address. Some lane must be
/// active.
inline Addresses consecutive_dwords(const Execution& x) {
  Row distances;
  for (unsigned lane = 0; lane < kLanes; ++lane) distances[lane] = 4 * lane;
  Addresses addresses;
  x.moves.survey(distances, nullptr, x.exec(), addresses);
  return addresses;
}

}  // namespace wavestep::vgpu
