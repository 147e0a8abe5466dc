#include "symbols/stack_value.h"

#include <bit>
#include <cmath>
#include <utility>

#include "symbols/cursor.h"

namespace wavestep::symbols {
namespace {

using Encoding = StackType::Encoding;

int64_t as_signed(const StackValue& value) { return sign_extend(value.bits, value.type.size * 8); }

double as_real(const StackValue& value) {
  if (value.type.size == sizeof(double)) return std::bit_cast<double>(value.bits);
  if (value.type.size != sizeof(float)) fail("Unsupported floating-point type.");
  return std::bit_cast<float>(static_cast<uint32_t>(value.bits));
}

template <class Number>
uint64_t real_bits(Number number, StackType type) {
  if (type.size == sizeof(double)) return std::bit_cast<uint64_t>(static_cast<double>(number));
  if (type.size != sizeof(float)) fail("Unsupported floating-point type.");
  return std::bit_cast<uint32_t>(static_cast<float>(number));
}

template <class Number>
bool holds(Arithmetic comparison, Number a, Number b) {
  switch (comparison) {
    case Arithmetic::Eq: return a == b;
    case Arithmetic::Ge: return a >= b;
    case Arithmetic::Gt: return a > b;
    case Arithmetic::Le: return a <= b;
    case Arithmetic::Lt: return a < b;
    default: return a != b;
  }
}

bool compare(Arithmetic comparison, const StackValue& left, const StackValue& right) {
  switch (left.type.encoding) {
    case Encoding::Float: return holds(comparison, as_real(left), as_real(right));
    case Encoding::Unsigned: return holds(comparison, left.bits, right.bits);
    default: return holds(comparison, as_signed(left), as_signed(right));
  }
}

double compute_real(Arithmetic operation, double a, double b) {
  switch (operation) {
    case Arithmetic::Abs: return std::fabs(a);
    case Arithmetic::Neg: return -a;
    case Arithmetic::Plus: return a + b;
    case Arithmetic::Minus: return a - b;
    case Arithmetic::Mul: return a * b;
    case Arithmetic::Div: return a / b;
    default: fail("The operation needs an integer.");
  }
}

uint64_t divide(Arithmetic operation, const StackValue& left, const StackValue& right) {
  if (right.bits == 0) fail("Division by zero.");
  const bool is_quotient = operation == Arithmetic::Div;
  const Encoding encoding = left.type.encoding;
  if (encoding == Encoding::Unsigned || (encoding == Encoding::Generic && !is_quotient)) {
    return is_quotient ? left.bits / right.bits : left.bits % right.bits;
  }
  if (as_signed(right) == -1) return is_quotient ? -left.bits : 0;  // The machine could trap.
  return is_quotient ? as_signed(left) / as_signed(right) : as_signed(left) % as_signed(right);
}

uint64_t compute_integer(Arithmetic operation, const StackValue& left, const StackValue& right) {
  const uint64_t a = left.bits;
  const uint64_t b = right.bits;
  switch (operation) {
    case Arithmetic::Abs:
      return left.type.encoding != Encoding::Unsigned && as_signed(left) < 0 ? -a : a;
    case Arithmetic::Neg: return -a;
    case Arithmetic::Not: return ~a;
    case Arithmetic::And: return a & b;
    case Arithmetic::Or: return a | b;
    case Arithmetic::Xor: return a ^ b;
    case Arithmetic::Plus: return a + b;
    case Arithmetic::Minus: return a - b;
    case Arithmetic::Mul: return a * b;
    case Arithmetic::Shl: return b < 64 ? a << b : 0;
    case Arithmetic::Shr: return b < 64 ? a >> b : 0;
    case Arithmetic::Shra: return as_signed(left) >> std::min<uint64_t>(b, 63);
    default: return divide(operation, left, right);
  }
}

}  // namespace

StackValue compute(Arithmetic operation, const StackValue& left, const StackValue& right) {
  if (!left.missing.empty()) return left;
  if (!right.missing.empty()) return right;

  StackValue result{
      .depends_on_lane = left.depends_on_lane || right.depends_on_lane,
      .is_from_gpu_register = left.is_from_gpu_register || right.is_from_gpu_register};
  if (operation >= Arithmetic::Eq) {
    result.bits = compare(operation, left, right) ? 1 : 0;
    return result;
  }
  result.space = left.space ? left.space : right.space;
  result.bits = left.type.encoding == Encoding::Float
                    ? real_bits(compute_real(operation, as_real(left), as_real(right)), left.type)
                    : compute_integer(operation, left, right);
  return reinterpret(std::move(result), left.type);
}

StackValue convert(StackValue value, StackType type) {
  const Encoding from = value.type.encoding;
  if (from == Encoding::Float && type.encoding == Encoding::Float) {
    value.bits = real_bits(as_real(value), type);
  } else if (from == Encoding::Float) {
    const double real = as_real(value);
    if (!(real >= -0x1p63 && real < 0x1p64)) fail("The number does not fit an integer.");
    value.bits = real < 0 ? static_cast<int64_t>(real) : static_cast<uint64_t>(real);
  } else if (type.encoding == Encoding::Float) {
    value.bits =
        from == Encoding::Signed ? real_bits(as_signed(value), type) : real_bits(value.bits, type);
  } else if (from == Encoding::Signed) {
    value.bits = as_signed(value);
  }
  return reinterpret(std::move(value), type);
}

StackValue reinterpret(StackValue value, StackType type) {
  if (type.size < sizeof value.bits) value.bits &= (uint64_t{1} << type.size * 8) - 1;
  value.type = type;
  return value;
}

}  // namespace wavestep::symbols
