// Arithmetic on vectors of floats or doubles. Of several NaNs it passes on the first, as the GPU
// does. With the usual operators, which the compiler may commute, that would be left to chance.

#if defined(WAVESTEP_REALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVESTEP_REALS_INL_H
#undef WAVESTEP_REALS_INL_H
#else
#define WAVESTEP_REALS_INL_H
#endif

#include <cmath>

#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
template <class V>
V sum(V a, V b) {
  if constexpr (std::is_same_v<V, F>) {
    asm("vaddps %2, %1, %0" : "=x"(a.raw) : "x"(a.raw), "xm"(b.raw));
  } else {
    asm("vaddpd %2, %1, %0" : "=x"(a.raw) : "x"(a.raw), "xm"(b.raw));
  }
  return a;
}

template <class V>
V times(V a, V b) {
  if constexpr (std::is_same_v<V, F>) {
    asm("vmulps %2, %1, %0" : "=x"(a.raw) : "x"(a.raw), "xm"(b.raw));
  } else {
    asm("vmulpd %2, %1, %0" : "=x"(a.raw) : "x"(a.raw), "xm"(b.raw));
  }
  return a;
}

template <class V>
V fused(V a, V b, V c) {
  if constexpr (std::is_same_v<V, F>) {
    asm("vfmadd231ps %2, %1, %0" : "+x"(c.raw) : "x"(a.raw), "xm"(b.raw));
  } else {
    asm("vfmadd231pd %2, %1, %0" : "+x"(c.raw) : "x"(a.raw), "xm"(b.raw));
  }
  return c;
}
#else
static_assert(kPieceLanes == 1);

template <class V>
HWY_INLINE V unless_nan(V result, std::initializer_list<V> operands) {
  // Stored even if it is not used, for the exceptions that computing it raises.
  const volatile auto computed = hn::GetLane(result);
  for (const V operand : operands) {
    if (is_nan(hn::GetLane(operand)))
      return hn::Set(hn::DFromV<V>(), quieted(hn::GetLane(operand)));
  }
  return hn::Set(hn::DFromV<V>(), computed);
}

template <class V>
V sum(V a, V b) {
  return unless_nan(a + b, {a, b});
}

template <class V>
V times(V a, V b) {
  return unless_nan(a * b, {a, b});
}

/// Below AVX2, Highway's MulAdd rounds twice.
template <class V>
V fused(V a, V b, V c) {
  const auto result = std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c));
  return unless_nan(hn::Set(hn::DFromV<V>(), result), {a, b, c});
}
#endif

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
