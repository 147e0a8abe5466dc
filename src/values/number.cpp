#include "values/number.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "values/floating.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

using Encoding = std::array<std::byte, sizeof(UInt128)>;

Encoding encode(const Number& number, const Type* type) {
  Encoding bytes{};
  if (const std::optional<FloatFormat> format = float_format_of(type)) {
    encode_float(number.to_real(), *format, bytes);
  } else {
    const UInt128 bits = kind_of(type) == TypeKind::Bool ? !number.is_zero() : number.bits();
    std::ranges::copy(std::as_bytes(std::span(&bits, 1)), bytes.begin());
  }
  return bytes;
}

}  // namespace

Number Number::from_bits(ByteView bytes, bool is_signed) {
  bytes = bytes.first(std::min(bytes.size(), sizeof(UInt128)));
  const bool negative = is_signed && !bytes.empty() && bytes.back() >= std::byte{0x80};
  UInt128 bits = negative ? ~UInt128{0} : 0;
  std::ranges::copy(bytes, writable_bytes_of(bits).begin());
  return {is_signed ? Kind::Signed : Kind::Unsigned, bits, 0};
}

Number Number::decode(const Type* type, ByteView bytes) {
  if (const std::optional<FloatFormat> format = float_format_of(type)) {
    return from_real(decode_float(bytes, *format));
  }
  return from_bits(bytes, type->stripped()->is_signed);
}

Value Number::to_value(const Type* type) const {
  const Encoding bytes = encode(*this, type);
  return Value::of(type, {bytes.begin(), bytes.end()});
}

Number Number::converted_to(const Type* type) const {
  const Encoding bytes = encode(*this, type);
  return decode(type, ByteView(bytes).first(std::min(type->size(), bytes.size())));
}

UInt128 Number::bits() const {
  if (kind_ != Kind::Real) return bits_;
  if (std::isnan(real_)) return 0;
  constexpr long double kLimit = 0x1p127L - 0x1p63L;
  return static_cast<Int128>(std::clamp(real_, -kLimit, kLimit));
}

long double Number::to_real() const {
  if (kind_ == Kind::Real) return real_;
  return kind_ == Kind::Signed ? static_cast<long double>(static_cast<Int128>(bits_))
                               : static_cast<long double>(bits_);
}

bool Number::is_negative() const {
  return kind_ == Kind::Real ? real_ < 0 : kind_ == Kind::Signed && static_cast<Int128>(bits_) < 0;
}

}  // namespace wavestep::values
