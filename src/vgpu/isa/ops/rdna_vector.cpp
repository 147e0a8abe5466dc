// Vector operations that came with RDNA: on halves of registers, and on registers that M0 picks.

#include <functional>

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/ops/lanewise.h"
#include "vgpu/isa/ops/relative.h"

namespace wavestep::vgpu {
namespace {

template <class Inner, class Outer>
struct Nested {
  using T = typename SignatureOf<Inner>::Result;
  T operator()(T a, T b, T c) const { return Outer{}(Inner{}(a, b), c); }
};

template <class Least, class Greatest>
constexpr Operation kBounds[] = {
    lanewise("v_minmax", Nested<Least, Greatest>{}),
    lanewise("v_maxmin", Nested<Greatest, Least>{}),
};

void cndmask_b16(Execution& x, const Instruction& in) {
  const LaneMask chosen = x.scalar_pair(in.sources[2]);
  Row result = x.read(in, 0);
  x.moves.merge(result, x.read(in, 1), chosen & x.exec());
  x.write(in, result);
}

void swap_b16(Execution& x, const Instruction& in) {
  if (!holds_rows(in.sources[0].file)) return stop_as_illegal(x, in);
  Row &source = *x.rows(in.sources[0]), &destination = *x.rows(in.destination);
  const unsigned from = in.sources[0].select == Select::Word1 ? 16 : 0;
  const unsigned to = in.output.select == Select::Word1 ? 16 : 0;
  for_each_lane(x.exec(), [&](unsigned lane) {
    const u32 difference = (source[lane] >> from ^ destination[lane] >> to) & 0xffff;
    source[lane] ^= difference << from;
    destination[lane] ^= difference << to;
  });
}

/// Null if the wave has no such register.
Row* stepped(Execution& x, unsigned index, u32 step) {
  return u64{index} + step < x.wave->vgpr_count ? &x.wave->vgpr(index + step) : nullptr;
}

/// Out of range, a source is v0 and a result is dropped.
template <Relative Which>
void movrel(Execution& x, const Instruction& in) {
  const RelativeSteps steps(Which, *x.wave);
  const Row* source = &x.read(in, 0);
  if (Which != Relative::Destination) {
    if (in.sources[0].file != File::Vector) return stop_as_illegal(x, in);
    source = stepped(x, in.sources[0].value, steps.source);
  }
  if (Row* destination = stepped(x, in.destination.index, steps.destination)) {
    x.moves.merge(*destination, source != nullptr ? *source : x.wave->vgpr(0), x.exec());
  }
}

void swaprel(Execution& x, const Instruction& in) {
  if (in.sources[0].file != File::Vector) return stop_as_illegal(x, in);
  const RelativeSteps steps(Relative::Apart, *x.wave);
  Row* source = stepped(x, in.sources[0].value, steps.source);
  Row* destination = stepped(x, in.destination.index, steps.destination);
  if (source == nullptr || destination == nullptr) return;
  for_each_lane(x.exec(), [&](unsigned lane) { std::swap((*source)[lane], (*destination)[lane]); });
}

constexpr Type kB16 = kTypeOf<u16>;

constexpr Operation kOperations[] = {
    lanewise("v_mov_b16", Identity<u16>{}),
    lanewise("v_not_b16", std::bit_not<u16>{}),
    lanewise("v_and_b16", std::bit_and<u16>{}),
    lanewise("v_or_b16", std::bit_or<u16>{}),
    lanewise("v_xor_b16", std::bit_xor<u16>{}),
    lanewise("v_cvt_i32_i16", [](i16 a) -> i32 { return a; }),
    lanewise("v_cvt_u32_u16", [](u16 a) -> u32 { return a; }),
    {"v_cndmask_b16", cndmask_b16, kB16, {kB16, kB16, kB64}, ReadsMask},
    {"v_swap_b16", swap_b16, kB16, {kB16}, Unmodified},

    {"v_movrels_b32", movrel<Relative::Source>, kB32, {kB32}},
    {"v_movreld_b32", movrel<Relative::Destination>, kB32, {kB32}},
    {"v_movrelsd_b32", movrel<Relative::Both>, kB32, {kB32}},
    {"v_movrelsd_2_b32", movrel<Relative::Apart>, kB32, {kB32}},
    {"v_swaprel_b32", swaprel, kB32, {kB32}, Unmodified},
};

}  // namespace

void add_rdna_vector(Catalogue& catalogue) {
  catalogue.add(kOperations);
  catalogue.add("", kBounds<Min<i32>, Max<i32>>, "_i32");
  catalogue.add("", kBounds<Min<u32>, Max<u32>>, "_u32");
  catalogue.add("", kBounds<MinNum<Half>, MaxNum<Half>>, "_f16");
  catalogue.add("", kBounds<MinNum<float>, MaxNum<float>>, "_f32");
}

}  // namespace wavestep::vgpu
