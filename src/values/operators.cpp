#include "values/operators.h"

#include <compare>

#include "support/error.h"
#include "values/conversions.h"
#include "values/members.h"
#include "values/print.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

using enum Operator;

[[noreturn]] void fail_as_no_number() {
  fail("Argument to arithmetic operation not a number or boolean.");
}

Value compare(Operator op, std::partial_ordering order) {
  switch (op) {
    case Equal: return boolean(order == 0);
    case NotEqual: return boolean(order != 0);
    case Less: return boolean(order < 0);
    case Greater: return boolean(order > 0);
    case LessOrEqual: return boolean(order <= 0);
    default: return boolean(order >= 0);
  }
}

template <class Real>
Real compute_real(Operator op, Real a, Real b) {
  switch (op) {
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return a / b;
    default: fail("Integer-only operation on floating point number.");
  }
}

/// Works on magnitudes, so that the most negative number wraps where hardware would trap.
UInt128 divide(Operator op, const Number& a, const Number& b) {
  if (b.is_zero()) fail("Division by zero");
  const auto with_sign = [](UInt128 bits, bool negative) { return negative ? -bits : bits; };
  const UInt128 dividend = with_sign(a.bits(), a.is_negative());
  const UInt128 divisor = with_sign(b.bits(), b.is_negative());
  if (op == Remainder) return with_sign(dividend % divisor, a.is_negative());
  return with_sign(dividend / divisor, a.is_negative() != b.is_negative());
}

UInt128 shift(Operator op, const Number& a, const Number& count, uint64_t width) {
  const UInt128 fill = op == ShiftRight && a.is_negative() ? ~UInt128{0} : 0;
  if (count.bits() >= width) return fill;
  return op == ShiftLeft ? a.bits() << count.bits() : fill ^ (fill ^ a.bits()) >> count.bits();
}

UInt128 compute_integer(Operator op, const Number& a, const Number& b) {
  switch (op) {
    case Add: return a.bits() + b.bits();
    case Subtract: return a.bits() - b.bits();
    case Multiply: return a.bits() * b.bits();
    case BitAnd: return a.bits() & b.bits();
    case BitOr: return a.bits() | b.bits();
    case BitXor: return a.bits() ^ b.bits();
    default: return divide(op, a, b);
  }
}

const Type* operand_type(const Value& value) {
  return values::operand_type(value.type(), value.bit_size());
}

Value apply_to_numbers(Program& program, Operator op, const Value& left, const Value& right) {
  const Type* type = common_type(operand_type(left), operand_type(right));
  const std::optional<FloatFormat> format = float_format_of(type);
  if (is_shift(op) && !format) {
    type = promoted(operand_type(left));
    return Number::from_unsigned(
               shift(op, program.number(left), program.number(right), type->size() * 8))
        .to_value(type);
  }
  const Number a = program.number(left).converted_to(type);
  const Number b = program.number(right).converted_to(type);
  if (format) {
    if (is_comparison(op)) return compare(op, a.to_real() <=> b.to_real());
    // Rounding twice is harmless from double to narrower formats, but not from long double.
    const bool is_wide = *format == FloatFormat::X87 || *format == FloatFormat::Quad;
    return Number::from_real(is_wide ? compute_real(op, a.to_real(), b.to_real())
                                     : compute_real<double>(op, a.to_real(), b.to_real()))
        .to_value(type);
  }
  if (is_comparison(op)) {
    if (a.is_negative() != b.is_negative()) return compare(op, b.is_negative() <=> a.is_negative());
    return compare(op, a.bits() <=> b.bits());
  }
  if (program.types_only() && b.is_zero()) return a.to_value(type);
  return Number::from_unsigned(compute_integer(op, a, b)).to_value(type);
}

uint64_t stride_of(Program& program, const Value& pointer) {
  const Type* target = pointer.type()->stripped()->target;
  const uint64_t size = size_of(program.referent(Value::at(target, Address{})).type());
  if (size == 0) {
    fail(
        "Cannot perform pointer math on incomplete type \"{}\", try casting to a known type, or "
        "void *.",
        type_name(target));
  }
  return size;
}

/// Two pointers as numbers that can be compared or subtracted.
std::pair<uint64_t, uint64_t> comparable(Program& program, Value left, Value right) {
  const Type* first = left.type()->stripped();
  const Type* second = right.type()->stripped();
  if (is_pointer(first) && is_pointer(second)) {
    if (is_record(first->target) && derives_from(first->target, second->target)) {
      left = cast(program, left, second);
    } else if (is_record(second->target) && derives_from(second->target, first->target)) {
      right = cast(program, right, first);
    }
    if (first->address_space == second->address_space) {
      return {program.integer(left), program.integer(right)};
    }
  }
  return {flat_address(program, left), flat_address(program, right)};
}

Value apply_to_pointer(Program& program, Operator op, const Value& left, const Value& right) {
  const bool both = is_pointer(left.type()) && is_pointer(right.type());
  if (!both && !is_integral(left.type()) && !is_integral(right.type())) fail_as_no_number();
  if (is_comparison(op)) {
    const auto [a, b] = comparable(program, left, right);
    return compare(op, a <=> b);
  }
  if (op == Subtract && both) {
    const uint64_t stride = stride_of(program, left);
    if (stride != stride_of(program, right)) {
      fail(
          "First argument of `-' is a pointer and second argument is neither\n"
          "an integer nor a pointer of the same type.");
    }
    const auto [a, b] = comparable(program, left, right);
    return Value::integer(builtin_type(Builtin::Long),
                          static_cast<int64_t>(a - b) / static_cast<Int128>(stride));
  }
  if (op == Add && !is_pointer(left.type())) return apply_to_pointer(program, op, right, left);
  if ((op != Add && op != Subtract) || !is_integral(right.type())) fail_as_no_number();
  const Number distance =
      Number::from_unsigned(program.number(right).bits() * stride_of(program, left));
  return Number::from_unsigned(compute_integer(op, program.number(left), distance))
      .to_value(left.type());
}

/// Builds a vector from `compute(index)`.
template <class Compute>
Value make_vector(Program& program, const Type* type, Compute compute) {
  if (program.types_only() || size_of(type) > kMaxValueSize) return Value::unknown(type);
  const VectorShape shape = *vector_shape_of(type);
  Bytes bytes;
  for (uint64_t i = 0; i < std::min(shape.count, size_of(type)); ++i) {
    const Bytes element = convert(program, compute(i), shape.element).bytes(program.context());
    bytes.insert(bytes.end(), element.begin(), element.end());
  }
  return Value::of(type, std::move(bytes));
}

/// A scalar stands for every element.
Value lane_of(const Value& value, uint64_t index) {
  const std::optional<VectorShape> shape = vector_shape_of(value.type());
  if (shape && !is_arithmetic(shape->element)) fail_as_no_number();
  return shape ? element_at(value, shape->element, index) : value;
}

Value apply_to_vectors(Program& program, Operator op, const Value& left, const Value& right) {
  const std::optional<VectorShape> first = vector_shape_of(left.type());
  const std::optional<VectorShape> second = vector_shape_of(right.type());
  if (first && second && first->count != second->count) {
    fail("Cannot perform operation on vectors with different types");
  }
  const auto compute = [&](uint64_t i) {
    return apply(program, op, lane_of(left, i), lane_of(right, i));
  };
  if (!is_comparison(op)) return make_vector(program, (first ? left : right).type(), compute);
  if (op != Equal && op != NotEqual) fail("Invalid type combination in ordering comparison.");
  for (uint64_t i = 0; i < std::min((first ? first : second)->count, kMaxValueSize); ++i) {
    if (program.truth(compute(i)) == (op == NotEqual)) return boolean(op == NotEqual);
  }
  return boolean(op == Equal);
}

}  // namespace

std::string_view spelling_of(Operator op) {
  constexpr std::string_view kSpellings[] = {"+",  "-",  "*",  "/", "%", "&",  "|",  "^", "<<",
                                             ">>", "==", "!=", "<", ">", "<=", ">=", "~", "!"};
  return kSpellings[static_cast<int>(op)];
}

const Type* operand_type(const Type* type, uint32_t bit_size) {
  return bit_size != 0 && bit_size < 32 ? builtin_type(Builtin::Int) : type;
}

const Type* promoted(const Type* type) {
  if (!is_integral(type)) return type;
  const bool is_signed = type->stripped()->is_signed;
  const uint64_t size = type->size();
  if (size < 4) return builtin_type(Builtin::Int);
  if (size == 4) return builtin_type(is_signed ? Builtin::Int : Builtin::UnsignedInt);
  if (size <= 8) return builtin_type(is_signed ? Builtin::Long : Builtin::UnsignedLong);
  return builtin_type(is_signed ? Builtin::Int128 : Builtin::UnsignedInt128);
}

const Type* common_type(const Type* first, const Type* second) {
  const std::optional<FloatFormat> a = float_format_of(first), b = float_format_of(second);
  if (a || b) {
    // Neither of half and bfloat16 can hold the other.
    if (a && b && a != b && first->size() == 2 && second->size() == 2) {
      return builtin_type(Builtin::Float);
    }
    return (a >= b ? first : second)->stripped();
  }
  first = promoted(first);
  second = promoted(second);
  if (first->size() != second->size()) return first->size() > second->size() ? first : second;
  return first->is_signed ? second : first;
}

Value apply(Program& program, Operator op, const Value& operand) {
  if (op == Not) return boolean(!program.truth(operand));
  Value value = program.decayed(operand);
  if (vector_shape_of(value.type())) {
    return make_vector(program, value.type(),
                       [&](uint64_t i) { return apply(program, op, lane_of(value, i)); });
  }
  if (op == Add && is_pointer(value.type())) return value;
  if (op == Complement && !is_integral(value.type())) {
    fail("Argument to complement operation not an integer, boolean.");
  }
  if (!is_arithmetic(value.type())) {
    fail("Argument to {} operation not a number.", op == Add ? "positive" : "negate");
  }
  Number number = program.number(value);
  if (op == Complement) number = Number::from_unsigned(~number.bits());
  if (op == Subtract) {
    number = is_integral(value.type()) ? Number::from_unsigned(-number.bits())
                                       : Number::from_real(-number.to_real());
  }
  return number.to_value(promoted(operand_type(value)));
}

Value apply(Program& program, Operator op, const Value& left, const Value& right) {
  if (is_arithmetic(left.type()) && is_arithmetic(right.type())) {
    return apply_to_numbers(program, op, left, right);
  }
  const Value a = program.decayed(left), b = program.decayed(right);
  if (vector_shape_of(a.type()) || vector_shape_of(b.type())) {
    return apply_to_vectors(program, op, a, b);
  }
  if (is_pointer(a.type()) || is_pointer(b.type())) return apply_to_pointer(program, op, a, b);
  if (is_arithmetic(a.type()) && is_arithmetic(b.type()))
    return apply_to_numbers(program, op, a, b);
  if (!is_scalar(a.type()) || !is_same_type(a.type(), b.type()) || !is_comparison(op)) {
    fail_as_no_number();
  }
  return compare(op, program.number(a).bits() <=> program.number(b).bits());
}

}  // namespace wavestep::values
