#include "vgpu/isa/exceptions.h"
#include "vgpu/isa/ops/families.h"
#include "vgpu/isa/ops/floats.h"
#include "vgpu/isa/ops/lanewise.h"

namespace wavestep::vgpu {
namespace {

/// The type that a value is computed in.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, Half>, float, T>;

/// Truncates and saturates. NaN becomes zero.
template <class To, class From>
struct ToInteger {
  To operator()(From a) const {
    const double value = a;
    if (std::isnan(value)) return 0;
    return static_cast<To>(
        std::clamp<double>(value, std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
  }
};

template <class To, class From>
struct Convert {
  To operator()(From a) const { return static_cast<To>(static_cast<Wide<From>>(a)); }
};

template <unsigned Index>
struct FromByte {
  float operator()(u32 a) const { return static_cast<float>(a >> 8 * Index & 0xff); }
};

/// Maps [0, 1] or [-1, 1] onto the integers.
template <class To, class From>
struct Normalise {
  To operator()(From a) const {
    const double value = std::clamp<double>(a, std::is_signed_v<To> ? -1 : 0, 1);
    return ToInteger<To, double>{}(std::nearbyint(value * std::numeric_limits<To>::max()));
  }
};

template <class Conversion, class Types = SignatureOf<Conversion>>
struct ConvertTwo {
  using From = typename Types::template Argument<0>;
  Packed<typename Types::Result> operator()(From a, From b) const {
    return {Conversion{}(a), Conversion{}(b)};
  }
};

Half toward_zero(float a) {
  Half result(a);
  if (std::abs(float{result}) > std::abs(a)) --result.bits;
  return result;
}

constexpr auto kInsertByte = [](float a, u32 index, u32 bytes) {
  const unsigned shift = 8 * (index & 3);
  return (bytes & ~(0xffU << shift)) | u32{ToInteger<u8, float>{}(std::nearbyint(a))} << shift;
};

/// To the nearest even whole number, whatever the rounding mode.
template <class T>
T round_even(T a) {
  const T nearest = std::round(a);
  return std::abs(nearest - a) == T{0.5} ? 2 * std::round(a / 2) : nearest;
}

template <class T>
struct Fract {
  T operator()(T a) const {
    const T fraction = static_cast<T>(a - std::floor(Wide<T>{a}));
    return fraction == 1 ? from_bits<T>(to_bits(fraction) - 1) : fraction;
  }
};

template <class T>
struct FrexpMantissa {
  T operator()(T a) const {
    int exponent = 0;
    return static_cast<T>(std::frexp(Wide<T>{a}, &exponent));
  }
};

template <class To, class T>
struct FrexpExponent {
  To operator()(T a) const {
    int exponent = 0;
    if (std::isfinite(Wide<T>{a})) std::frexp(Wide<T>{a}, &exponent);
    return exponent;
  }
};

double reciprocal(double a) { return 1 / a; }
double square_root(double a) { return std::sqrt(a); }
double reciprocal_root(double a) { return 1 / std::sqrt(a); }

/// These know no single-precision denormals.
template <class T, double (*Function)(double)>
struct Approximate {
  T operator()(T a) const {
    if constexpr (std::is_same_v<T, float>) return flushed(static_cast<T>(Function(flushed(a))));
    return static_cast<T>(Function(a));
  }
};

/// Rounds twice, and knows no denormals.
template <class T>
struct Mad {
  T operator()(T a, T b, T c) const {
    return flushed<T>(flushed<T>(flushed(a) * flushed(b)) + flushed(c));
  }
};

template <class T>
struct Median {
  T operator()(T a, T b, T c) const {
    if (is_nan(a) || is_nan(b) || is_nan(c)) return OfThree<MinNum<T>>{}(a, b, c);
    return MaxNum<T>{}(MinNum<T>{}(a, b), MinNum<T>{}(MaxNum<T>{}(a, b), c));
  }
};

/// Zero times anything is zero.
float legacy_product(float a, float b) { return a == 0 || b == 0 ? 0 : a * b; }

constexpr auto kFuseLegacy = [](float a, float b, float c) {
  return a == 0 || b == 0 ? c : std::fma(a, b, c);
};

/// The specular term of fixed-function lighting, as a logarithm.
float lighting_product(float a, float b, float c) {
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  return b > kLowest && c > 0 ? legacy_product(a, b) : kLowest;
}

/// Where a direction meets a cube map.
struct CubePlace {
  float face;
  float s;
  float t;
  float twice_major_axis;
};

CubePlace cube_place(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y)) {
    return z < 0 ? CubePlace{5, -x, -y, 2 * z} : CubePlace{4, x, -y, 2 * z};
  }
  if (std::abs(y) >= std::abs(x)) {
    return y < 0 ? CubePlace{3, x, -z, 2 * y} : CubePlace{2, x, z, 2 * y};
  }
  return x < 0 ? CubePlace{1, z, -y, 2 * x} : CubePlace{0, -z, -y, 2 * x};
}

template <float CubePlace::* Part>
struct Cube {
  float operator()(float x, float y, float z) const { return cube_place(x, y, z).*Part; }
};

void clear_exceptions(Execution& x, const Instruction&) { x.wave->trap_status &= ~kAllCauses; }

constexpr Operation kConversions[] = {
    lanewise("v_cvt_i32_f64", ToInteger<i32, double>{}),
    lanewise("v_cvt_u32_f64", ToInteger<u32, double>{}),
    lanewise("v_cvt_i32_f32", ToInteger<i32, float>{}),
    lanewise("v_cvt_u32_f32", ToInteger<u32, float>{}),
    lanewise("v_cvt_i16_f16", ToInteger<i16, Half>{}),
    lanewise("v_cvt_u16_f16", ToInteger<u16, Half>{}),
    lanewise("v_cvt_pk_i16_f32", ConvertTwo<ToInteger<i16, float>>{}),
    lanewise("v_cvt_pk_u16_f32", ConvertTwo<ToInteger<u16, float>>{}),
    lanewise("v_cvt_rpi_i32_f32",
             [](float a) { return ToInteger<i32, double>{}(std::floor(a + 0.5)); }),
    lanewise("v_cvt_flr_i32_f32", [](float a) { return ToInteger<i32, float>{}(std::floor(a)); }),
    lanewise("v_cvt_f64_i32", Convert<double, i32>{}),
    lanewise("v_cvt_f64_u32", Convert<double, u32>{}),
    lanewise("v_cvt_f32_i32", Convert<float, i32>{}),
    lanewise("v_cvt_f32_u32", Convert<float, u32>{}),
    lanewise("v_cvt_f16_i16", Convert<Half, i16>{}),
    lanewise("v_cvt_f16_u16", Convert<Half, u16>{}),
    lanewise("v_cvt_f64_f32", Convert<double, float>{}),
    lanewise("v_cvt_f32_f64", Convert<float, double>{}),
    lanewise("v_cvt_f32_ubyte0", FromByte<0>{}),
    lanewise("v_cvt_f32_ubyte1", FromByte<1>{}),
    lanewise("v_cvt_f32_ubyte2", FromByte<2>{}),
    lanewise("v_cvt_f32_ubyte3", FromByte<3>{}),
    lanewise("v_cvt_off_f32_i4",
             [](u32 a) { return static_cast<float>(static_cast<i32>(a << 28) >> 28) / 16; }),
    lanewise("v_cvt_pk_u8_f32", kInsertByte),
    lanewise("v_cvt_pkaccum_u8_f32", kInsertByte, Accumulates),
    lanewise("v_cvt_pkrtz_f16_f32",
             [](float a, float b) { return Packed{toward_zero(a), toward_zero(b)}; }),
    lanewise("v_cvt_norm_i16_f16", Normalise<i16, Half>{}),
    lanewise("v_cvt_norm_u16_f16", Normalise<u16, Half>{}),
    lanewise("v_cvt_pknorm_i16_f32", ConvertTwo<Normalise<i16, float>>{}),
    lanewise("v_cvt_pknorm_u16_f32", ConvertTwo<Normalise<u16, float>>{}),
    lanewise("v_cvt_pknorm_i16_f16", ConvertTwo<Normalise<i16, Half>>{}),
    lanewise("v_cvt_pknorm_u16_f16", ConvertTwo<Normalise<u16, Half>>{}),
    lanewise("v_frexp_exp_i32_f64", FrexpExponent<i32, double>{}),
    lanewise("v_frexp_exp_i32_f32", FrexpExponent<i32, float>{}),
    lanewise("v_frexp_exp_i16_f16", FrexpExponent<i16, Half>{}),
};

constexpr Operation kArithmetic[] = {
    {"v_clrexcp", clear_exceptions, kNone, {}, Unmodified},
    lanewise("v_ldexp_f64", [](double a, i32 n) { return std::ldexp(a, n); }),
    lanewise("v_ldexp_f32", [](float a, i32 n) { return std::ldexp(a, n); }),
    lanewise("v_ldexp_f16", [](Half a, i16 n) { return Half(std::ldexp(double{a}, n)); }),
    lanewise("v_rcp_iflag_f32", Approximate<float, reciprocal>{}),
    lanewise("v_mul_legacy_f32", [](float a, float b) { return legacy_product(a, b); }),
    lanewise("v_mad_legacy_f32",
             [](float a, float b, float c) {
               return Mad<float>{}(legacy_product(flushed(a), flushed(b)), 1, c);
             }),
    lanewise("v_fma_dx9_zero_f32", kFuseLegacy),
    lanewise("v_fmac_dx9_zero_f32", kFuseLegacy, Accumulates),
    lanewise("v_mullit_f32", [](float a, float b, float c) { return lighting_product(a, b, c); }),
    lanewise("v_cubeid_f32", Cube<&CubePlace::face>{}),
    lanewise("v_cubesc_f32", Cube<&CubePlace::s>{}),
    lanewise("v_cubetc_f32", Cube<&CubePlace::t>{}),
    lanewise("v_cubema_f32", Cube<&CubePlace::twice_major_axis>{}),

    lanewise("v_mad_legacy_f16", Mad<Half>{}),
};

template <class T>
constexpr Operation kEveryPrecision[] = {
    lanewise("trunc", [](T a) -> T { return std::trunc(Wide<T>{a}); }),
    lanewise("ceil", [](T a) -> T { return std::ceil(Wide<T>{a}); }),
    lanewise("floor", [](T a) -> T { return std::floor(Wide<T>{a}); }),
    lanewise("rndne", [](T a) -> T { return round_even(Wide<T>{a}); }),
    lanewise("fract", Fract<T>{}),
    lanewise("frexp_mant", FrexpMantissa<T>{}),
    lanewise("rcp", Approximate<T, reciprocal>{}),
    lanewise("rsq", Approximate<T, reciprocal_root>{}),
    lanewise("sqrt", Approximate<T, square_root>{}),
};

template <class T>
constexpr Operation kSingleAndDouble[] = {
    lanewise("min", MinNum<T>{}),
    lanewise("max", MaxNum<T>{}),
};

template <class T, unsigned Traits = sizeof(T) == 2 ? KeepsHalf : 0>
constexpr Operation kHalfAndSingle[] = {
    lanewise("min3", OfThree<MinNum<T>>{}, Traits), lanewise("max3", OfThree<MaxNum<T>>{}, Traits),
    lanewise("med3", Median<T>{}, Traits),          lanewise("mad", Mad<T>{}, Traits),
    lanewise("mac", Mad<T>{}, Accumulates),         lanewise("madak", Mad<T>{}, LiteralAddend),
    lanewise("madmk", Mad<T>{}, LiteralFactor),
};

}  // namespace

void add_vector_float(Catalogue& catalogue) {
  catalogue.add(kConversions);
  catalogue.add(kArithmetic);
  catalogue.add("v_", kEveryPrecision<Half>, "_f16");
  catalogue.add("v_", kEveryPrecision<float>, "_f32");
  catalogue.add("v_", kEveryPrecision<double>, "_f64");
  catalogue.add("v_", kSingleAndDouble<float>, "_f32");
  catalogue.add("v_", kSingleAndDouble<double>, "_f64");
  catalogue.add("v_", kHalfAndSingle<Half>, "_f16");
  catalogue.add("v_", kHalfAndSingle<float>, "_f32");
}

}  // namespace wavestep::vgpu
