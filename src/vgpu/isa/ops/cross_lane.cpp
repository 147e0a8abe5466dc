#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/signature.h"
#include "vgpu/isa/step.h"

namespace wavestep::vgpu {
namespace {

uint32_t value_in_lane(Execution& x, const Source& source, unsigned lane) {
  return holds_rows(source.file) ? (*x.rows(source))[lane] : x.scalar(source);
}

unsigned chosen_lane(Execution& x, const Instruction& in) {
  return value_in_lane(x, in.sources[1], 0) & (x.wave->lane_count - 1);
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

/// The lane that an LDS permutation's address names. On RDNA each half of a wave64 keeps to itself.
unsigned addressed_lane(const Execution& x, unsigned lane, uint32_t address) {
  const unsigned reach = x.wave->arch->wave_size;
  return (lane & ~(reach - 1)) | (address / 4 & (reach - 1));
}

void bpermute(Execution& x, const Instruction& in) {
  const Row& addresses = x.read(in, 0);
  pull(x, in, x.read(in, 1),
       [&](unsigned lane) { return addressed_lane(x, lane, addresses[lane] + in.offset); });
}

void permute(Execution& x, const Instruction& in) {
  const Row &addresses = x.read(in, 0), &values = x.read(in, 1);
  Row result{};
  for_each_lane(x.exec(), [&](unsigned lane) {
    result[addressed_lane(x, lane, addresses[lane] + in.offset)] = values[lane];
  });
  x.write(in, result);
}

/// Within a group of 32 lanes.
unsigned swizzled(unsigned control, unsigned lane) {
  constexpr unsigned kQuadMode = 0x8000, kRotateMode = 0xc000, kFftMode = 0xe000;
  const unsigned mask = control & 31, middle = control >> 5 & 31;
  if (control >= kFftMode)
    return ReverseBits<u32>{}(lane) >> 27 >> std::popcount(mask) | (lane & mask);
  if (control >= kRotateMode) {
    const bool rightwards = (control >> 10 & 1) != 0;
    return (lane & mask) | ((rightwards ? lane - middle : lane + middle) & ~mask);
  }
  if (control >= kQuadMode) return (lane & ~3U) | (control >> 2 * (lane & 3) & 3);
  return ((lane & mask) | middle) ^ control >> 10;
}

void swizzle(Execution& x, const Instruction& in) {
  pull(x, in, x.read(in, 0),
       [&](unsigned lane) { return (lane & 32) | (swizzled(in.offset, lane & 31) & 31); });
}

/// Each lane takes from its own row of sixteen, or from the neighbouring one.
template <unsigned RowChange>
void permlane16(Execution& x, const Instruction& in) {
  const u64 choices = value_in_lane(x, in.sources[1], 0) | u64{value_in_lane(x, in.sources[2], 0)}
                                                               << 32;
  const Row& values = x.read(in, 0);
  const LaneMask exec = x.exec();
  Row result = *x.rows(in.destination);
  for_each_lane(exec, [&](unsigned lane) {
    const unsigned from = ((lane & ~15U) ^ RowChange) | (choices >> 4 * (lane & 15) & 15);
    if (in.dpp.fetch_inactive || has_lane(exec, from)) {
      result[lane] = values[from];
    } else if (in.dpp.zero_if_absent) {
      result[lane] = 0;
    }
  });
  x.write(in, result);
}

void permlane64(Execution& x, const Instruction& in) {
  if (x.wave->lane_count != kLanes) return;
  Row result;
  const Row& values = x.read(in, 0);
  std::ranges::rotate_copy(values, values.begin() + kLanes / 2, result.begin());
  x.write(in, result);
}

constexpr Operation kOperations[] = {
    brief<readlane>("v_readlane_b32", kB32, {kB32, kB32}, ScalarResult | Unmodified),
    brief<readfirstlane>("v_readfirstlane_b32", kB32, {kB32}, ScalarResult | Unmodified),
    brief<writelane>("v_writelane_b32", kB32, {kB32, kB32}, Unmodified),
    {"v_swap_b32", swap, kB32, {kB32}, Unmodified},
    {"v_mbcnt_lo_u32_b32", mbcnt<0>, kB32, {kB32, kB32}},
    {"v_mbcnt_hi_u32_b32", mbcnt<32>, kB32, {kB32, kB32}},
    {"v_permlane16_b32", permlane16<0>, kB32, {kB32, kB32, kB32}, ChoosesLanes | Unmodified},
    {"v_permlanex16_b32", permlane16<16>, kB32, {kB32, kB32, kB32}, ChoosesLanes | Unmodified},
    {"v_permlane64_b32", permlane64, kB32, {kB32}, Unmodified},
    {"ds_bpermute_b32", bpermute, kB32, {kB32, kB32}},
    {"ds_permute_b32", permute, kB32, {kB32, kB32}},
    {"ds_swizzle_b32", swizzle, kB32, {kB32}},
};

}  // namespace

void add_cross_lane(Catalogue& catalogue) { catalogue.add(kOperations); }

}  // namespace wavestep::vgpu
