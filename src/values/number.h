#pragma once

#include <cstdint>

#include "support/bytes.h"
#include "values/value.h"

namespace wavestep::values {

using Int128 = __int128;
using UInt128 = unsigned __int128;

/// The contents of a scalar, in a form wide enough for any.
class Number {
 public:
  static Number from_signed(Int128 integer) { return {Kind::Signed, UInt128(integer), 0}; }
  static Number from_unsigned(UInt128 integer) { return {Kind::Unsigned, integer, 0}; }
  static Number from_real(long double real) { return {Kind::Real, 0, real}; }
  /// Extends an integer of up to sixteen bytes.
  static Number from_bits(ByteView bytes, bool is_signed);
  static Number decode(const Type* type, ByteView bytes);

  /// Converts as a cast does.
  Value to_value(const Type* type) const;
  /// What is left of it after a conversion to `type`.
  Number converted_to(const Type* type) const;

  /// In two's complement. A real is cut towards zero, and saturates.
  UInt128 bits() const;
  int64_t to_int64() const { return static_cast<int64_t>(bits()); }
  long double to_real() const;
  bool is_zero() const { return kind_ == Kind::Real ? real_ == 0 : bits_ == 0; }
  bool is_negative() const;

 private:
  enum class Kind { Signed, Unsigned, Real };

  Number(Kind kind, UInt128 bits, long double real) : kind_(kind), bits_(bits), real_(real) {}

  Kind kind_;
  UInt128 bits_;
  long double real_;
};

}  // namespace wavestep::values
