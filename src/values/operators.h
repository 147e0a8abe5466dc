#pragma once

#include <string_view>

#include "values/program.h"

// The built-in operators on numbers, pointers and vectors.

namespace wavestep::values {

enum class Operator {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  BitAnd,
  BitOr,
  BitXor,
  ShiftLeft,
  ShiftRight,
  Equal,
  NotEqual,
  Less,
  Greater,
  LessOrEqual,
  GreaterOrEqual,
  Complement,
  Not,
};

inline bool is_comparison(Operator op) {
  return Operator::Equal <= op && op <= Operator::GreaterOrEqual;
}
inline bool is_shift(Operator op) {
  return op == Operator::ShiftLeft || op == Operator::ShiftRight;
}

std::string_view spelling_of(Operator op);

/// Add and Subtract stand for unary plus and minus.
Value apply(Program& program, Operator op, const Value& operand);
Value apply(Program& program, Operator op, const Value& left, const Value& right);

/// A bit-field that fits an int is promoted to one, whatever it was declared as.
const Type* operand_type(const Type* type, uint32_t bit_size);
/// The integral promotions. Other types are unchanged.
const Type* promoted(const Type* type);
/// The usual arithmetic conversions.
const Type* common_type(const Type* first, const Type* second);

}  // namespace wavestep::values
