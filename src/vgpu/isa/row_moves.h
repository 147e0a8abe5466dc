#pragma once

#include "vgpu/isa/transfer.h"

namespace wavestep::vgpu {

/// Moves of whole rows, in the best instructions that this processor has.
struct RowMoves {
  void (*merge)(Row& to, const Row& from, LaneMask lanes);
  /// Finds the pattern of the addresses in `lanes`, which is not empty. `high` may be null.
  void (*survey)(const Row& low, const Row* high, LaneMask lanes, Addresses& out);
  Mover load;
  Mover store;
};

const RowMoves& row_moves();

}  // namespace wavestep::vgpu
