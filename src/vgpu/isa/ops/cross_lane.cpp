#include "vgpu/isa/execution.h"
#include "vgpu/isa/ops/families.h"

namespace wavestep::vgpu {
namespace {

uint32_t value_in_lane(Execution& x, const Source& source, unsigned lane) {
  return holds_rows(source.file) ? (*x.rows(source))[lane] : x.scalar(source);
}

unsigned chosen_lane(Execution& x, const Instruction& in) {
  return value_in_lane(x, in.sources[1], 0) % kLanes;
}

void readlane(Execution& x, const Instruction& in) {
  x.wave->scalars[in.destination.index] = value_in_lane(x, in.sources[0], chosen_lane(x, in));
}

void readfirstlane(Execution& x, const Instruction& in) {
  x.wave->scalars[in.destination.index] =
      value_in_lane(x, in.sources[0], std::countr_zero(x.exec()) % kLanes);
}

void writelane(Execution& x, const Instruction& in) {
  (*x.rows(in.destination))[chosen_lane(x, in)] = value_in_lane(x, in.sources[0], 0);
}

void swap(Execution& x, const Instruction& in) {
  if (!holds_rows(in.sources[0].file)) return stop_as_illegal(x, in);
  const Row before = *x.rows(in.destination);
  x.write(in, *x.rows(in.sources[0]));
  x.moves.merge(*x.rows(in.sources[0]), before, x.exec());
}

/// Counts the bits of one half of a mask that belong to lower lanes.
template <unsigned FirstLane>
void mbcnt(Execution& x, const Instruction& in) {
  const Row &mask = x.read(in, 0), &addend = x.read(in, 1);
  Row counts;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    counts[lane] = std::popcount(mask[lane] & first_lanes(lane) >> FirstLane) + addend[lane];
  }
  x.write(in, counts);
}

/// Each lane takes the value of the lane that `from` names, or zero if that one is inactive.
template <class From>
void pull(Execution& x, const Instruction& in, const Row& values, From from) {
  const LaneMask exec = x.exec();
  Row result;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const unsigned source = from(lane) % kLanes;
    result[lane] = has_lane(exec, source) ? values[source] : 0;
  }
  x.write(in, result);
}

void bpermute(Execution& x, const Instruction& in) {
  const Row& addresses = x.read(in, 0);
  pull(x, in, x.read(in, 1), [&](unsigned lane) { return (addresses[lane] + in.offset) / 4; });
}

void permute(Execution& x, const Instruction& in) {
  const Row &addresses = x.read(in, 0), &values = x.read(in, 1);
  Row result{};
  for_each_lane(x.exec(), [&](unsigned lane) {
    result[(addresses[lane] + in.offset) / 4 % kLanes] = values[lane];
  });
  x.write(in, result);
}

void swizzle(Execution& x, const Instruction& in) {
  constexpr unsigned kQuadMode = 0x8000, kRotateAndFftModes = 0xc000;
  const unsigned control = in.offset;
  if (control >= kRotateAndFftModes) return stop_as_unimplemented(x, in);
  pull(x, in, x.read(in, 0), [&](unsigned lane) {
    if (control >= kQuadMode) return (lane & ~3U) | (control >> 2 * (lane & 3) & 3);
    return (lane & 32) | ((((lane & control) | control >> 5) ^ control >> 10) & 31);
  });
}

constexpr Operation kOperations[] = {
    {"v_readlane_b32", readlane, kB32, {kB32, kB32}, ScalarResult | Unmodified},
    {"v_readfirstlane_b32", readfirstlane, kB32, {kB32}, ScalarResult | Unmodified},
    {"v_writelane_b32", writelane, kB32, {kB32, kB32}, Unmodified},
    {"v_swap_b32", swap, kB32, {kB32}, Unmodified},
    {"v_mbcnt_lo_u32_b32", mbcnt<0>, kB32, {kB32, kB32}},
    {"v_mbcnt_hi_u32_b32", mbcnt<32>, kB32, {kB32, kB32}},
    {"ds_bpermute_b32", bpermute, kB32, {kB32, kB32}},
    {"ds_permute_b32", permute, kB32, {kB32, kB32}},
    {"ds_swizzle_b32", swizzle, kB32, {kB32}},
};

}  // namespace

void add_cross_lane(Catalogue& catalogue) { catalogue.add(kOperations); }

}  // namespace wavestep::vgpu
