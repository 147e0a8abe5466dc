#include "vgpu/isa/float_mode.h"

#include <xmmintrin.h>

#include "vgpu/isa/mode.h"
#include "vgpu/isa/ops/floats.h"

namespace wavestep::vgpu {
namespace {

constexpr uint8_t kResultTemporary = 8;

bool is_half(Kind kind) { return kind == Kind::Half || kind == Kind::PackedHalf; }

template <class Predicate>
bool has_float_that(const Operation& operation, Predicate predicate) {
  const auto holds = [&](Type type) { return type.is_float() && predicate(type.kind); };
  return holds(operation.result) || std::ranges::any_of(operation.sources, holds);
}

void flush(Type type, Row* rows) {
  if (type.kind == Kind::Double) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if ((rows[1][lane] & kInfinity<double> >> 32) != 0) continue;
      rows[0][lane] = 0;
      rows[1][lane] &= kSignBit<double> >> 32;
    }
  } else if (is_half(type.kind)) {
    for (u32& bits : rows[0]) {
      const auto pair = from_bits<Packed<Half>>(bits);
      bits = to_bits(Packed<Half>{flushed(pair.low), flushed(pair.high)});
    }
  } else {
    for (Row& row : std::span(rows, type.dwords)) {
      for (u32& bits : row) bits &= (bits & kInfinity<float>) == 0 ? kSignBit<float> : ~0U;
    }
  }
}

Instruction with_flushed_sources(Execution& x, Instruction in) {
  for (unsigned index = 0; index < in.sources.size(); ++index) {
    const Type type = in.operation->sources[index];
    if (!type.is_float() || keeps_denormal_sources(x.wave->mode, type.kind)) continue;
    Row* copy = &x.temporaries[2 * index];
    for (unsigned dword = 0; dword < type.dwords; ++dword) {
      x.moves.merge(copy[dword], x.read(in, index, dword), kAllLanes);
    }
    flush(type, copy);
    in.sources[index] = {.value = 2 * index, .file = File::Temporary};
  }
  return in;
}

void run_rounding(Execution& x, const Instruction& in, Handler handler, Rounding rounding) {
  constexpr std::array<unsigned, 4> kOnHost = {_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                               _MM_ROUND_TOWARD_ZERO};
  if (rounding == Rounding::Nearest) return handler(x, in);
  _MM_SET_ROUNDING_MODE(kOnHost[static_cast<size_t>(rounding)]);
  handler(x, in);
  _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
}

/// Rounding toward zero gives the greatest half for an overflow, and leaves a true infinity alone.
void saturate_halves(Row& row, const Row& toward_zero) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (const unsigned shift : {0, 16}) {
      if (magnitude_of(from_bits<Half>(row[lane] >> shift)) != kInfinity<Half>) continue;
      row[lane] ^= (row[lane] ^ toward_zero[lane]) & 0xffffU << shift;
    }
  }
}

}  // namespace

bool heeds_float_mode(const Operation& operation) {
  const bool tests_class = !operation.result && !operation.sources[1].is_float();
  // Dot products, which have rules of their own, and v_pk_mov_b32.
  const bool combines_pairs =
      is_packed(operation.sources[0]) && operation.result.kind != operation.sources[0].kind;
  return !tests_class && !combines_pairs && has_float_that(operation, [](Kind) { return true; });
}

bool needs_float_mode(const Operation& operation, uint32_t mode) {
  return has_float_that(operation, [&](Kind kind) { return denormal_mode(mode, kind) != 3; }) ||
         rounding_for(operation, mode) != Rounding::Nearest ||
         (is_half(operation.result.kind) && (mode & kModeSaturates) != 0);
}

Rounding rounding_for(const Operation& operation, uint32_t mode) {
  // A conversion between widths goes by the bits for doubles and halves.
  const bool other_width = has_float_that(operation, [](Kind kind) { return !is_single(kind); });
  return static_cast<Rounding>(mode >> (other_width ? 2 : 0) & 3);
}

FloatRows rounded_result(Execution& x, const Instruction& in, Handler handler, Rounding rounding) {
  Instruction trial = with_flushed_sources(x, in);
  trial.destination = {File::Temporary, kResultTemporary};
  run_rounding(x, trial, handler, rounding);
  return {x.temporaries[kResultTemporary], x.temporaries[kResultTemporary + 1]};
}

void execute_in_float_mode(Execution& x, const Instruction& in, Handler handler) {
  const uint32_t mode = x.wave->mode;
  const Type type = in.operation->result;
  const Rounding rounding = rounding_for(*in.operation, mode);
  if (!type.is_float()) return run_rounding(x, with_flushed_sources(x, in), handler, rounding);

  FloatRows result = rounded_result(x, in, handler, rounding);
  if (is_half(type.kind) && (mode & kModeSaturates) != 0) {
    saturate_halves(result[0], rounded_result(x, in, handler, Rounding::TowardZero)[0]);
  }
  if (!keeps_denormal_results(mode, type.kind)) flush(type, result.data());
  for (unsigned dword = 0; dword < type.dwords; ++dword) x.write(in, result[dword], dword);
}

}  // namespace wavestep::vgpu
