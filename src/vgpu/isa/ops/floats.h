#pragma once

#include "vgpu/isa/ops/signature.h"

namespace wavestep::vgpu {

template <class T>
constexpr unsigned kFractionBits = sizeof(T) == 2   ? 10
                                   : sizeof(T) == 4 ? 23
                                                    : 52;
template <>
inline constexpr unsigned kFractionBits<BrainFloat> = 7;
template <class T>
constexpr BitsOf<T> kSignBit = BitsOf<T>{1} << (kWidth<T> - 1);
template <class T>
constexpr BitsOf<T> kLeastNormal = BitsOf<T>{1} << kFractionBits<T>;
template <class T>
constexpr BitsOf<T> kInfinity = kSignBit<T> - kLeastNormal<T>;
template <class T>
constexpr BitsOf<T> kQuietBit = kLeastNormal<T> / 2;

template <class T>
BitsOf<T> magnitude_of(T value) {
  return to_bits(value) & ~kSignBit<T>;
}

/// As stored, with its bias.
template <class T>
int exponent_of(T value) {
  return magnitude_of(value) >> kFractionBits<T>;
}

template <class T>
bool is_negative(T value) {
  return (to_bits(value) & kSignBit<T>) != 0;
}

template <class T>
bool is_nan(T value) {
  return magnitude_of(value) > kInfinity<T>;
}

template <class T>
bool is_signalling(T value) {
  return is_nan(value) && (to_bits(value) & kQuietBit<T>) == 0;
}

template <class T>
T quieted(T value) {
  return from_bits<T>(to_bits(value) | kQuietBit<T>);
}

/// A denormal becomes zero.
template <class T>
T flushed(T value) {
  return exponent_of(value) == 0 ? from_bits<T>(to_bits(value) & kSignBit<T>) : value;
}

/// The number of the bit that v_cmp_class tests for a value.
template <class T>
unsigned class_of(T value) {
  if (is_nan(value)) return is_signalling(value) ? 0 : 1;
  const auto magnitude = magnitude_of(value);
  const unsigned size =
      (magnitude > 0) + (magnitude >= kLeastNormal<T>)+(magnitude == kInfinity<T>);
  return is_negative(value) ? 5 - size : 6 + size;
}

/// IEEE's minNum and maxNum: a quiet NaN gives way to a number, and -0 is below +0.
template <class T, bool Greatest>
struct Extreme {
  T operator()(T a, T b) const {
    if (is_nan(a) || is_nan(b)) [[unlikely]] {
      if (is_signalling(a) || is_signalling(b)) return quieted(is_signalling(a) ? a : b);
      return is_nan(a) ? b : a;
    }
    if (a == b) return is_negative(a) == Greatest ? b : a;
    return (a < b) == Greatest ? b : a;
  }
};

template <class T>
using MinNum = Extreme<T, false>;
template <class T>
using MaxNum = Extreme<T, true>;

}  // namespace wavestep::vgpu
