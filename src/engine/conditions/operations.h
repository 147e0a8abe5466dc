#pragma once

#include <string_view>

#include "engine/conditions/operand.h"
#include "values/conversions.h"
#include "values/operators.h"
#include "values/type_traits.h"

namespace wavestep::engine {

/// The common operations of the values layer, on operands whose numbers a filter will compute. Each
/// gives what its namesake there would, or throws `BeyondFilters`.
class Operations {
 public:
  Operations(FilterBuilder& builder, values::Program& program)
      : builder_(builder), program_(program) {}

  /// Not zero if it is true.
  Term truth(const Operand& operand);
  static Operand boolean(Term zero_or_one);

  Operand apply(values::Operator op, const Operand& operand);
  Operand apply(values::Operator op, const Operand& left, const Operand& right);
  Operand choose(Term condition, const Operand& if_true, const Operand& if_false);
  Operand cast(const Operand& operand, const symbols::Type* type);

  Operand referent(const Operand& operand);
  Operand dereference(const Operand& operand);
  Operand address_of(const Operand& operand);
  Operand subscript(const Operand& array, const Operand& index);
  /// Follows pointers to the object, as both `.` and `->` do.
  Operand member(const Operand& object, std::string_view name, bool is_arrow);

 private:
  Term number(const Operand& operand);
  Term converted(const Operand& operand, const symbols::Type* type);
  Term compare(values::Operator op, Term left, Term right, FilterBuilder::Format format);
  Operand apply_to_numbers(values::Operator op, const Operand& left, const Operand& right);
  Operand apply_to_pointer(values::Operator op, const Operand& left, const Operand& right);
  Operand pointee(const Operand& pointer);
  Operand decayed(const Operand& operand);
  Operand pick_element(const Operand& array, values::VectorShape shape, Term index);
  Term scaled(const Operand& index, const symbols::Type* element);

  FilterBuilder& builder_;
  values::Program& program_;
};

}  // namespace wavestep::engine
