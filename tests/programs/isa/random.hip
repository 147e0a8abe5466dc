// Compares generated functions with the host. FUNCTIONS names the file that has them; this one
// gives them operations that are defined for all operands. Build with -ffp-contract=off.
#include <limits>
#include <type_traits>

#include "compare.h"

template <class To, class From>
BOTH To to(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    constexpr From kLimit = 2 * From(To(1) << (std::numeric_limits<To>::digits - 1));
    if (!(value < kLimit && value >= (std::is_signed_v<To> ? -kLimit : 0))) return 7;
  }
  return static_cast<To>(value);
}

// A type in which arithmetic wraps.
template <class T>
BOTH auto wrap(T a) { return std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>(a); }

template <class T>
BOTH T divisor(T b) { return b == 0 || b == T(-1) ? 3 : b; }
// Clang 15 divides a negative short that has been made unsigned as if it were still short.
template <class T>
BOTH T dividend(T a) { return std::is_unsigned_v<T> && sizeof(T) >= 4 ? T(a ^ 0x5a5a5a5a5a5a5a5a) : a; }
template <class T>
BOTH T quotient(T a, T b) { return dividend(a) / divisor(b); }
template <class T>
BOTH T modulo(T a, T b) { return dividend(a) % divisor(b); }

template <class T>
BOTH T shift_left(T a, T b) { return wrap(a) << wrap(b) % (8 * sizeof(T)); }
template <class T>
BOTH T shift_right(T a, T b) { return a >> wrap(b) % (8 * sizeof(T)); }
template <class T>
BOTH T rotate(T a, T b) { return shift_left(a, b) | shift_right<std::make_unsigned_t<T>>(a, -wrap(b)); }

template <class T>
BOTH T least(T a, T b) { return a < b ? a : b; }

// One factor is made wide, since clang 15 takes a small number times 0xffffffff for a signed product.
template <class T>
BOTH T high_product(T a, T b) { return (unsigned __int128)a * T(b ^ 0x5a5a5a5a5a5a5a5a) >> 8 * sizeof(T); }

template <class T>
BOTH T saturated_sum(T a, T b) {
  T sum;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return a < 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}

template <class T>
BOTH T count_bits(T a) { return a == 0 ? 0 : __builtin_popcountll(a) + __builtin_clzll(a) * __builtin_ctzll(a); }

// All NaNs count as one.
template <class T>
BOTH uint64_t digest(uint64_t seen, T value) {
  seen = seen * 0x9e3779b97f4a7c15 + (seen >> 29);
  if constexpr (std::is_integral_v<T>) return seen + value;
  else return seen + (value == value ? bits_as<uint64_t>(double(value)) : 1);
}

#include FUNCTIONS

struct All {
  BOTH void operator()(uint64_t a, uint64_t b, uint64_t c, Results& out) const {
    uint32_t array[16] = {};
#define RECORD(function) out.integer(function(a, b, c, array), __COUNTER__);
    EACH_FUNCTION(RECORD)
  }
};

int main() { compare<All>("random"); }
