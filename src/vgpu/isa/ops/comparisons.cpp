// v_cmp and v_cmpx. A few relations, with their operands swapped or their outcome inverted, give
// all the others.

#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vgpu/isa/ops/comparisons.cpp"
#include <hwy/foreach_target.h>

#include "vgpu/isa/ops/halves-inl.h"
#include "vgpu/isa/ops/row_steps-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavestep::vgpu::HWY_NAMESPACE {
namespace {

using HalfFloat = One<Kind::Half>;

template <class T>
Flag never(T, T) {
  return {splat(0)};
}

Flag equal_32(U a, U b) { return flag_of(a == b); }
Flag less_i32(U a, U b) { return flag_of(as<I>(a) < as<I>(b)); }

template <Flag (*Relation)(U, U)>
Flag of_shorts(Short a, Short b) {
  return Relation(hn::ShiftLeft<16>(a.bits), hn::ShiftLeft<16>(b.bits));
}

template <class T>
Flag equal_64(T a, T b) {
  return {equal_32(a.low, b.low).signs & equal_32(a.high, b.high).signs};
}
template <class T, Flag (*HighIsLess)(U, U)>
Flag less_64(T a, T b) {
  return {choose(equal_32(a.high, b.high), less_u32(a.low, b.low).signs,
                 HighIsLess(a.high, b.high).signs)};
}

enum class Relation : uint8_t { Less, Equal, AtMost, Unequal, Ordered };

/// All ones where it holds, which it never does for a NaN.
template <Relation Tested, class V>
V holds(V a, V b) {
  const auto all_ones = [](auto mask) HWY_ATTR { return hn::VecFromMask(hn::DFromV<V>(), mask); };
  switch (Tested) {
    case Relation::Less: return all_ones(a < b);
    case Relation::Equal: return all_ones(a == b);
    case Relation::AtMost: return all_ones(a <= b);
    case Relation::Unequal: return all_ones(hn::Or(a < b, b < a));
    default: return all_ones(hn::Or(a <= b, b < a));
  }
}

template <class T, Relation Tested>
Flag of_reals(T a, T b) {
  if constexpr (std::is_same_v<T, Double>) {
    return {on_doubles<holds<Tested, D>>(a, b).high};
  } else if constexpr (std::is_same_v<T, HalfFloat>) {
    return of_reals<F, Tested>(widen_half(a.bits & splat(0xffff)),
                               widen_half(b.bits & splat(0xffff)));
  } else {
    return {bits(holds<Tested>(a, b))};
  }
}

/// As `class_of`, from a number's top 32 bits, the last of which also stands for all that follow.
template <class Real>
Flag is_of_class(U top, U classes) {
  const auto at_top = [](BitsOf<Real> value) {
    return static_cast<u32>(u64{value} << (64 - kWidth<Real>) >> 32);
  };
  const U magnitude = top & splat(INT32_MAX);
  const auto reaches = [&](u32 least) HWY_ATTR { return less_i32(splat(least - 1), magnitude); };
  const U minus_size = reaches(1).signs + reaches(at_top(kLeastNormal<Real>)).signs +
                       reaches(at_top(kInfinity<Real>)).signs;
  const U number = choose({top}, splat(5) + minus_size, splat(6) - minus_size);
  const U nan = splat(0) - reaches(at_top(kInfinity<Real> | kQuietBit<Real>)).signs;
  return {classes << (splat(31) - choose(reaches(at_top(kInfinity<Real>) + 1), nan, number))};
}
Flag class_f16(HalfFloat a, U classes) {
  return is_of_class<Half>(hn::ShiftLeft<16>(a.bits), classes);
}
Flag class_f32(F a, U classes) { return is_of_class<float>(bits(a), classes); }
Flag class_f64(Double a, U classes) {
  return is_of_class<double>(a.high | hn::Min(a.low, splat(1)), classes);
}

template <auto Function>
constexpr Operation comparison(std::string_view name, unsigned how = 0) {
  Operation operation = row<Function>(name);
  operation.variant = how;
  return operation;
}

template <class T, Flag (*Less)(T, T), Flag (*Equal)(T, T)>
constexpr Operation kOfIntegers[] = {
    comparison<never<T>>("f"),       comparison<never<T>>("t", Inverted),
    comparison<Equal>("eq"),         comparison<Equal>("ne", Inverted),
    comparison<Less>("lt"),          comparison<Less>("ge", Inverted),
    comparison<Less>("gt", Swapped), comparison<Less>("le", Swapped | Inverted),
};

template <class T, Flag (*Class)(T, U)>
constexpr Operation kOfReals[] = {
    comparison<never<T>>("f"),
    comparison<never<T>>("tru", Inverted),
    comparison<of_reals<T, Relation::Equal>>("eq"),
    comparison<of_reals<T, Relation::Equal>>("neq", Inverted),
    comparison<of_reals<T, Relation::Less>>("lt"),
    comparison<of_reals<T, Relation::Less>>("nlt", Inverted),
    comparison<of_reals<T, Relation::Less>>("gt", Swapped),
    comparison<of_reals<T, Relation::Less>>("ngt", Swapped | Inverted),
    comparison<of_reals<T, Relation::AtMost>>("le"),
    comparison<of_reals<T, Relation::AtMost>>("nle", Inverted),
    comparison<of_reals<T, Relation::AtMost>>("ge", Swapped),
    comparison<of_reals<T, Relation::AtMost>>("nge", Swapped | Inverted),
    comparison<of_reals<T, Relation::Unequal>>("lg"),
    comparison<of_reals<T, Relation::Unequal>>("nlg", Inverted),
    comparison<of_reals<T, Relation::Ordered>>("o"),
    comparison<of_reals<T, Relation::Ordered>>("u", Inverted),
    comparison<Class>("class"),
};

void add(Catalogue& catalogue, std::span<const Operation> comparisons, std::string_view suffix) {
  catalogue.add("v_cmp_", comparisons, suffix);
  for (Operation operation : comparisons) {
    operation.variant |= ToExec;
    catalogue.add("v_cmpx_", {&operation, 1}, suffix);
  }
}

}  // namespace

void add_comparisons_for_target(Catalogue& catalogue) {
  add(catalogue, kOfIntegers<Short, of_shorts<less_i32>, of_shorts<equal_32>>, "_i16");
  add(catalogue, kOfIntegers<Short, of_shorts<less_u32>, of_shorts<equal_32>>, "_u16");
  add(catalogue, kOfIntegers<U, less_i32, equal_32>, "_i32");
  add(catalogue, kOfIntegers<U, less_u32, equal_32>, "_u32");
  add(catalogue, kOfIntegers<SignedWide, less_64<SignedWide, less_i32>, equal_64<SignedWide>>,
      "_i64");
  add(catalogue, kOfIntegers<Wide, less_64<Wide, less_u32>, equal_64<Wide>>, "_u64");
  add(catalogue, kOfReals<HalfFloat, class_f16>, "_f16");
  add(catalogue, kOfReals<F, class_f32>, "_f32");
  add(catalogue, kOfReals<Double, class_f64>, "_f64");
}

}  // namespace wavestep::vgpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavestep::vgpu {

HWY_EXPORT(add_comparisons_for_target);

void add_comparisons(Catalogue& catalogue) {
  HWY_DYNAMIC_DISPATCH(add_comparisons_for_target)(catalogue);
}

}  // namespace wavestep::vgpu
#endif
