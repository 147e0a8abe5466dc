#pragma once

#include <array>
#include <cstdint>

#include "vgpu/isa/formula.h"

namespace wavestep::vgpu {

/// A value of which some bits may come from memory that was never written.
struct Bits {
  uint64_t value = 0;
  uint64_t unknown = 0;
  /// Those of them that were not just moved or masked, but went through arithmetic or a comparison.
  uint64_t computed = 0;

  /// The low `width` bits.
  Bits cut(unsigned width) const;
  Bits field(unsigned position, unsigned width, bool is_signed = false) const;
};

/// A value of which nothing is known.
constexpr Bits kAnything{0, UINT64_MAX, UINT64_MAX};

/// What the leaves of a formula stand for.
struct Leaves {
  std::array<Bits, 3> sources;
  Bits previous;
  Bits result;
  Bits scc;
  Bits vcc;
  Bits exec;
};

/// A bit of the result is known if no choice of the unknown bits could change it, as far as each
/// term shows by itself. Only a product is unknown even if the other factor is zero.
Bits evaluate(const Formula& formula, const Leaves& leaves);

/// Puts `part`, which has been cut, into a value that is known to be zero there.
Bits joined(Bits rest, Bits part, unsigned position);

}  // namespace wavestep::vgpu
