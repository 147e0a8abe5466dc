// Arrays whose lengths are only known in the running program.

#include "symbols/module_parts.h"

namespace wavestep::symbols {
namespace {

constexpr std::byte kStackValue{0x9f};

bool leads_to_unknown_length(const Type* type) {
  for (; type != nullptr && type->kind != TypeKind::Function; type = type->target) {
    if (type->kind == TypeKind::Array && !type->count) return true;
  }
  return false;
}

/// A bound is a variable that the compiler made up, or an expression that gives its value.
Variable bound_of(Die subrange, Attribute attribute, const Variable& array, TypeReader& types) {
  Variable bound{.scope = array.scope, .unit = array.unit};
  if (const Die holder = subrange.reference(attribute)) {
    bound.type = types.type_of(holder);
    bound.location = holder.locations(DW_AT_location);
    bound.constant = read_constant(holder, *bound.type);
    return bound;
  }
  bound.type = builtin_type(Builtin::UnsignedLong);
  if (const std::optional<ByteView> expression = subrange.block(attribute)) {
    bound.location.otherwise.assign(expression->begin(), expression->end());
    bound.location.otherwise.push_back(kStackValue);
  }
  return bound;
}

}  // namespace

const Type* Module::type_in_frame(const Variable& variable, const FrameContext& frame) const {
  if (variable.is_dynamic_shared || !leads_to_unknown_length(variable.type)) return variable.type;
  DebugInfo& debug = parts_->debug();
  const auto length_of = [&](Die subrange) -> std::optional<uint64_t> {
    const bool is_count = subrange.has(DW_AT_count);
    const Variable bound =
        bound_of(subrange, is_count ? DW_AT_count : DW_AT_upper_bound, variable, debug.types);
    const uint64_t size = bound.type->size();
    if (size == 0 || size > sizeof(uint64_t)) return std::nullopt;
    const std::optional<uint64_t> value = read_unsigned(locate(bound, frame), size, frame.access);
    return value && !is_count ? *value + 1 : value;
  };
  const Die holder = debug.units.find(variable.id).holder_of(DW_AT_type);
  const Type* type = debug.types.with_lengths(holder.reference(DW_AT_type), length_of);
  return type != nullptr ? type : variable.type;
}

}  // namespace wavestep::symbols
