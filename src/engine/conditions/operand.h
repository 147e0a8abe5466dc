#pragma once

#include <functional>
#include <variant>

#include "engine/conditions/filter_builder.h"
#include "values/value.h"

namespace wavestep::engine {

/// What `values::Value` is to an evaluation, for a filter that is being compiled: an object or a
/// result of which only the type is known yet.
struct Operand {
  struct InMemory {
    AddressSpace space = AddressSpace::Global;
    Term address{};
  };
  /// Gives a field of an object that is in registers, in pieces or nowhere.
  using Scattered = std::function<Term(uint64_t bit_offset, FilterBuilder::Format format)>;

  const symbols::Type* type = nullptr;
  /// A `Term` is a computed number, and a `Value` a constant.
  std::variant<Term, values::Value, InMemory, Scattered> source;
  uint64_t bit_offset = 0;  ///< From where the last two begin.
  uint32_t bit_size = 0;    ///< Zero unless it is a bit-field.

  static Operand of(const values::Value& constant) { return {constant.type(), constant}; }
  const values::Value* constant() const { return std::get_if<values::Value>(&source); }
};

}  // namespace wavestep::engine
