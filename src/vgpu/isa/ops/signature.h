#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "vgpu/isa/half.h"
#include "vgpu/isa/operation.h"

// An operation is written as a function object on plain values. Its C++ signature is all that the
// decoder needs to know about its operands.

namespace wavestep::vgpu {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

template <class T>
struct Packed {
  T low;
  T high;
};

template <class T>
constexpr Type kTypeOf = {sizeof(T) == 2 ? Kind::Short : Kind::Bits, (sizeof(T) + 3) / 4};
template <>
inline constexpr Type kTypeOf<i64> = {Kind::Signed, 2};
template <>
inline constexpr Type kTypeOf<Half> = {Kind::Half, 1};
template <>
inline constexpr Type kTypeOf<float> = kF32;
template <>
inline constexpr Type kTypeOf<double> = {Kind::Double, 2};
template <class T>
inline constexpr Type kTypeOf<Packed<T>> = {Kind::PackedShort, 1};
template <>
inline constexpr Type kTypeOf<Packed<Half>> = {Kind::PackedHalf, 1};
template <>
inline constexpr Type kTypeOf<Packed<float>> = {Kind::PackedFloat, 2};

template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 8, u64, std::conditional_t<sizeof(T) == 4, u32, u16>>;

template <class T>
constexpr unsigned kWidth = 8 * sizeof(T);

/// The value in the low bits of a register or a pair.
template <class T>
T from_bits(u64 bits) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

template <class T>
BitsOf<T> to_bits(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

template <class R, class... Args>
struct Signature {
  using Result = R;
  template <size_t Index>
  using Argument = std::tuple_element_t<Index, std::tuple<Args...>>;
  using Indexes = std::index_sequence_for<Args...>;

  static constexpr std::array<Type, 3> kSources = {kTypeOf<Args>...};
};

template <class Function, class R, class... Args>
Signature<R, std::decay_t<Args>...> signature_of_call(R (Function::*)(Args...) const);

template <class Function>
using SignatureOf = decltype(signature_of_call(&Function::operator()));

// Functions that the scalar and vector units share.

template <class T>
struct Identity {
  T operator()(T a) const { return a; }
};

template <class T>
struct Min {
  T operator()(T a, T b) const { return std::min(a, b); }
};

template <class T>
struct Max {
  T operator()(T a, T b) const { return std::max(a, b); }
};

template <class T>
struct ReverseBits {
  T operator()(T a) const {
    u64 bits = __builtin_bswap64(a);
    bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    return bits >> (64 - kWidth<T>);
  }
};

template <class T>
struct FindLowestOne {
  i32 operator()(T a) const { return a == 0 ? -1 : std::countr_zero(a); }
};

/// Counted from the top. In a signed number, the first bit that differs from the sign.
template <class T>
struct FindHighestBit {
  i32 operator()(T a) const {
    const BitsOf<T> bits = std::cmp_less(a, 0) ? ~a : a;
    return bits == 0 ? -1 : std::countl_zero(bits);
  }
};

template <class T>
struct BitFieldMask {
  T operator()(u32 width, u32 offset) const {
    return ((T{1} << width % kWidth<T>)-1) << offset % kWidth<T>;
  }
};

template <class T>
struct MultiplyHigh {
  T operator()(T a, T b) const { return static_cast<u64>(a) * static_cast<u64>(b) >> 32; }
};

}  // namespace wavestep::vgpu
