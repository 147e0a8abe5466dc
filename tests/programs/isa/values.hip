// Arithmetic and control flow of one work-item, compared with the host. Every line of output ends
// in "0 wrong". Build with -fwrapv -ffp-contract=off.
#include "compare.h"

// Without these, the host would compute with floats in double precision.
using std::fabs, std::fma, std::fmax, std::fmin, std::ldexp, std::nextafter;

template <class T>
struct Integers {
  BOTH void operator()(T a, T b, T c, Results& out) const {
    constexpr int kBits = 8 * sizeof(T);
    const T divisor = b == 0 || b == T(-1) ? 3 : b;
    const int count = c & (kBits - 1);
    out.integer(T(a + b - c));
    out.integer(T(a * b + c));
    out.integer(T(a / divisor));
    out.integer(T(a % divisor));
    out.integer(T(a / 7 + b % 10));
    out.integer(T(uint64_t(a) << count));
    out.integer(T(a >> count));
    out.integer(T((a & b) | (~a & c)));
    out.integer(T(a >> 3 & 15) ^ T(~(b ^ c)));
    out.integer(a < b ? (a < c ? a : c) : (b < c ? b : c));
    out.integer(a < -5 ? -5 : a > 100 ? 100 : a);
    out.integer((a < b) + 2 * (b <= c) + 4 * (a == c));
    T result;
    out.integer(__builtin_add_overflow(a, b, &result) ? T(~T(0)) : result);
    out.integer(__builtin_sub_overflow(a, b, &result) ? 0 : result);
    out.integer(__builtin_mul_overflow(a, b, &result));
    out.real(float(a));
    out.real(double(b));
  }
};

struct Bits {
  BOTH void operator()(uint64_t a, uint64_t b, uint64_t c, Results& out) const {
    using Shorts = short __attribute__((ext_vector_type(4)));
    using Bytes = unsigned char __attribute__((ext_vector_type(8)));
    out.integer(__builtin_popcountll(a) + 100 * __builtin_clzll(b | 1) + 10000 * __builtin_ctz(c | 1 << 30));
    out.integer(__builtin_bswap64(a) ^ __builtin_bitreverse64(b));
    out.integer(__builtin_rotateleft32(a, c) + __builtin_rotateright64(b, c));
    out.integer((unsigned __int128)a * b >> 64);
    out.integer((__int128)int64_t(a) * int64_t(b) >> (c & 127));
    out.integer(int64_t(int(a)) * int(b) + c);
    out.integer((int(a << 8) >> 8) * (int(b << 8) >> 8) + int(c));
    const Shorts x = bits_as<Shorts>(a), y = bits_as<Shorts>(b);
    out.integer(bits_as<uint64_t>(x * y + x.wzyx - (y >> 3)));
    out.integer(bits_as<uint64_t>(__builtin_elementwise_max(x, y.yxwz) << 2));
    const Bytes p = bits_as<Bytes>(a), q = bits_as<Bytes>(c);
    out.integer(bits_as<uint64_t>(p.s71325046 + q * p));
  }
};

template <class T, class Raw>
struct Reals {
  BOTH void operator()(Raw x, Raw y, Raw z, Results& out) const {
    const T a = bits_as<T>(x), b = bits_as<T>(y), c = T(int(z)) / 4096;
    out.real(a + b);
    out.real(a * b - c);
    out.real(a / b);
    out.real(fma(a, -b, fabs(c)));
    out.real(fmin(a * 3, c) + fmax(b * 3, c));
    out.real(floor(c) + 3 * ceil(c) + 5 * trunc(c));
    out.real(rint(c) + 3 * round(c));
    out.real(copysign(c, a));
    out.real(ldexp(a, int(z % 200) - 100));
    out.real(fmod(c, T(3.7)));
    out.real(nextafter(a, c));
    out.real(float(a));
    int exponent;
    out.real(frexp(c, &exponent));
    out.integer(exponent);
    out.integer(int64_t(c * 12345) + uint64_t(fabs(c) * 1e9f) + int(c) + unsigned(fabs(c)));
    out.integer((a < b) + 2 * (a >= c) + 4 * !(b > c) + 8 * __builtin_isnan(a) + 16 * __builtin_isnormal(b));
  }
};

template <class T, class Raw>
struct Library {
  BOTH void operator()(Raw x, Raw y, Raw z, Results& out) const {
    const T any = bits_as<T>(x), small = T(int(y % 20001) - 10000) / 1024, unit = T(z % 1999 + 1) / 2001;
    const double close = sizeof(T) == 4 ? 1e-6 : 2e-15;
    out.real(sqrt(fabs(small)), close);
    out.real(cbrt(any), close);
    out.real(sin(any), close);
    out.real(cos(any), close);
    out.real(tan(small), close);
    out.real(asin(unit), close);
    out.real(atan2(small, unit), close);
    out.real(exp(small), close);
    out.real(expm1(unit), close);
    out.real(log(any), close);
    out.real(log1p(unit), close);
    out.real(pow(unit, small), close);
    out.real(tanh(small), close);
    out.real(erf(small), close);
    out.real(hypot(small, unit), close);
    out.real(tgamma(unit + 3), 4 * close);
  }
};

// The host has no half arithmetic to rely on, so it rounds doubles.
struct Halves {
  __device__ static _Float16 half(double value) { return float(value); }
  __host__ static double half(double value) {
    const double unit = std::ldexp(1.0, std::max(std::ilogb(value), -14) - 10);
    return std::rint(value / unit) * unit;
  }

  BOTH void operator()(uint64_t x, uint64_t y, uint64_t z, Results& out) const {
    const auto a = half(int(x % 8191) / 64.0 - 60), b = half((y % 4093 + 9) / 128.0), c = half(z % 999 * 0x1p-23);
    out.real(half(a + b));
    out.real(half(a * b));
    out.real(half(c * b));
    out.real(half(a / b), 1e-3);
    out.real(float(a) * float(b) + float(c));
    out.integer(int(a) + 1000 * (a < b));
#ifdef __HIP_DEVICE_COMPILE__
    using Pair = _Float16 __attribute__((ext_vector_type(2)));
    const Pair product = Pair{a, b} * Pair{b, -c} + Pair{c, a};
    out.real(product.x);
    out.real(product.y);
#else
    out.real(half(half(a * b) + c));
    out.real(half(half(b * -c) + a));
#endif
  }
};

struct Record {
  char tag;
  short weights[3];
  double value;
};

__attribute__((noinline)) BOTH Record reweigh(Record record, int* total) {
  for (short& weight : record.weights) *total += weight *= record.tag;
  record.value += *total;
  return record;
}

__attribute__((noinline)) BOTH unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__attribute__((noinline)) BOTH unsigned triple(unsigned n) { return 3 * n; }

struct Control {
  BOTH void operator()(uint64_t a, uint64_t b, uint64_t c, Results& out) const {
    unsigned char text[50];
    for (int i = 0; i < 50; ++i) text[i] = a >> i;
    for (int i = 1; i < int(b % 50); ++i)
      for (int k = i; k > 0 && text[k - 1] > text[k]; --k) {
        const unsigned char moved = text[k];
        text[k] = text[k - 1];
        text[k - 1] = moved;
      }
    uint64_t unaligned;
    __builtin_memcpy(&unaligned, &text[c % 42], sizeof unaligned);
    out.integer(unaligned);

    using Vector = int __attribute__((ext_vector_type(16)));
    Vector registers = int(a);
    for (int i = 0; i < 5; ++i) registers[b >> 4 * i & 15] += i + registers[c >> 4 * i & 15];
    out.integer(registers[a & 15]);

    switch (a % 7) {
      case 0: b += 5; [[fallthrough]];
      case 1: b ^= c; break;
      case 3: b = b * c; break;
      case 4: while (b > 1000) b /= 3; break;
      default: b = ~b;
    }
    out.integer(b);

    unsigned (*const functions[])(unsigned) = {fibonacci, triple};
    out.integer(functions[c & 1](a % 9));

    int total = 1;
    const Record record = reweigh({char(a), {short(b), short(c), 3}, 0.5}, &total);
    out.integer(record.weights[c % 3] + total);
    out.real(record.value);
  }
};

int main() {
  compare<Integers<int8_t>>("int8");
  compare<Integers<uint8_t>>("uint8");
  compare<Integers<int16_t>>("int16");
  compare<Integers<uint16_t>>("uint16");
  compare<Integers<int32_t>>("int32");
  compare<Integers<uint32_t>>("uint32");
  compare<Integers<int64_t>>("int64");
  compare<Integers<uint64_t>>("uint64");
  compare<Bits>("bits");
  compare<Reals<float, uint32_t>>("float");
  compare<Reals<double, uint64_t>>("double");
  compare<Library<float, uint32_t>>("float library");
  compare<Library<double, uint64_t>>("double library");
  compare<Halves>("half");
  compare<Control>("control");
}
