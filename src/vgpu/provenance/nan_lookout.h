#pragma once

#include <deque>
#include <optional>

#include "findings/value_facts.h"
#include "vgpu/provenance/nan_fate.h"

namespace wavestep::vgpu::provenance {

/// What a wave's earlier instructions say about its next.
struct NanMemory {
  RegisterSet constants;    ///< Hold a NaN that is written in the code.
  RegisterSet reciprocals;  ///< A product with one is a division.

  /// A test of a NaN, or the making of one.
  struct Event : findings::MadeNan::Precedent {
    uint64_t time = 0;
    bool is_test = false;
  };
  std::deque<Event> recent;
  uint64_t time = 0;  ///< In instructions.
};

/// Looks at instructions before they run, for those that make a NaN.
class NanLookout {
 public:
  NanLookout(const Arch& arch, GlobalMemory& memory) : fate_(arch, memory) {}

  void forget_code() { fate_.forget_code(); }

  /// For each of a wave's instructions, as `each_part` gives them, but with its real destination.
  std::optional<findings::MadeNan> examine(Execution& x, const Instruction& in, ByteView lds,
                                           NanMemory& memory);

 private:
  std::optional<findings::MadeNan> examine_arithmetic(Execution& x, const Instruction& in,
                                                      ByteView lds, const NanMemory& memory);
  std::optional<findings::MadeNan> examine_constant(Execution& x, const Instruction& in,
                                                    ByteView lds, LaneMask lanes);

  NanFate fate_;
};

}  // namespace wavestep::vgpu::provenance
