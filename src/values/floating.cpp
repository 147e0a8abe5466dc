#include "values/floating.h"

#include <cmath>
#include <cstring>

#include "support/format.h"

namespace wavestep::values {
namespace {

struct Layout {
  size_t bytes;
  int fraction_bits;
  int decimal_digits;
};

/// In the order of FloatFormat.
constexpr Layout kLayouts[] = {{2, 10, 5},  {2, 7, 4},    {4, 23, 9},
                               {8, 52, 17}, {10, 64, 21}, {16, 112, 19}};

const Layout& layout_of(FloatFormat format) { return kLayouts[static_cast<int>(format)]; }

/// The two 16-bit formats, which the host has no portable type for.
class ShortFloat {
 public:
  explicit ShortFloat(FloatFormat format)
      : fraction_bits_(layout_of(format).fraction_bits),
        top_exponent_((1 << (15 - fraction_bits_)) - 1),
        bias_(top_exponent_ / 2) {}

  long double decode(unsigned bits) const {
    const int exponent = static_cast<int>(bits >> fraction_bits_) & top_exponent_;
    const unsigned fraction = bits & ((1U << fraction_bits_) - 1);
    long double magnitude = fraction == 0 ? INFINITY : NAN;
    if (exponent != top_exponent_) {
      const long double significand = exponent == 0 ? fraction : fraction | 1U << fraction_bits_;
      magnitude = std::ldexp(significand, std::max(exponent, 1) - bias_ - fraction_bits_);
    }
    return (bits & kSign) != 0 ? -magnitude : magnitude;
  }

  uint16_t encode(long double number) const {
    const unsigned sign = std::signbit(number) ? kSign : 0;
    const unsigned infinity = top_exponent_ << fraction_bits_;
    if (std::isnan(number)) return sign | infinity | 1U << (fraction_bits_ - 1);
    const int exponent = std::max(std::ilogb(number), 1 - bias_);
    if (exponent > bias_) return sign | infinity;
    // The leading one of the significand adds one to the exponent, and so does a carry out of it.
    const long significand = std::lrint(std::ldexp(std::fabs(number), fraction_bits_ - exponent));
    return sign | (((exponent + bias_ - 1) << fraction_bits_) + significand);
  }

 private:
  static constexpr unsigned kSign = 0x8000;
  int fraction_bits_;
  int top_exponent_;
  int bias_;
};

template <class Native>
Native load(ByteView bytes) {
  Native native{};
  std::memcpy(&native, bytes.data(), std::min(bytes.size(), sizeof native));
  return native;
}

}  // namespace

long double decode_float(ByteView bytes, FloatFormat format) {
  switch (format) {
    case FloatFormat::Single: return load<float>(bytes);
    case FloatFormat::Double: return load<double>(bytes);
    case FloatFormat::X87: return load<long double>(bytes);
    case FloatFormat::Quad: return static_cast<long double>(load<__float128>(bytes));
    default: return ShortFloat(format).decode(load<uint16_t>(bytes));
  }
}

void encode_float(long double number, FloatFormat format, ByteSpan bytes) {
  const auto store = [&](auto native) {
    std::memcpy(bytes.data(), &native,
                std::min({bytes.size(), sizeof native, layout_of(format).bytes}));
  };
  switch (format) {
    case FloatFormat::Single: return store(static_cast<float>(number));
    case FloatFormat::Double: return store(static_cast<double>(number));
    case FloatFormat::X87: return store(number);
    case FloatFormat::Quad: return store(static_cast<__float128>(number));
    default: return store(ShortFloat(format).encode(number));
  }
}

std::string float_to_string(ByteView bytes, FloatFormat format) {
  const Layout& layout = layout_of(format);
  const long double number = decode_float(bytes, format);
  if (!std::isnan(number)) return strfmt("{:.{}g}", number, layout.decimal_digits);
  const auto one = static_cast<unsigned __int128>(1);
  const auto payload = load<unsigned __int128>(bytes) & ((one << layout.fraction_bits) - 1);
  return strfmt("{}nan({:#x})", std::signbit(number) ? "-" : "", payload);
}

}  // namespace wavestep::values
