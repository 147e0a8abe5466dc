// Halves in the low bits of a piece's lanes. Highway includes this once for each target.

#if defined(WAVESTEP_HALVES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVESTEP_HALVES_INL_H
#undef WAVESTEP_HALVES_INL_H
#else
#define WAVESTEP_HALVES_INL_H
#endif

#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

// Highway's own conversions emulate neither infinities nor rounding where F16C is lacking.
#if HWY_TARGET == HWY_AVX2
/// The upper bits must be zero.
HWY_INLINE F widen_half(U bits) {
  const __m128i halves =
      _mm_packus_epi32(_mm256_castsi256_si128(bits.raw), _mm256_extracti128_si256(bits.raw, 1));
  return F{_mm256_cvtph_ps(halves)};
}

HWY_INLINE U narrow_to_half(F value) {
  return U{_mm256_cvtepu16_epi32(_mm256_cvtps_ph(value.raw, _MM_FROUND_CUR_DIRECTION))};
}
#else
static_assert(kPieceLanes == 1);
HWY_INLINE F widen_half(U bits) {
  const auto half = from_bits<Half>(hn::GetLane(bits));
  return hn::Set(kFloat, is_nan(half) ? quieted(half) : half);
}
HWY_INLINE U narrow_to_half(F value) { return splat(Half(hn::GetLane(value)).bits); }
#endif

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
