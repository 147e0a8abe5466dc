#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "values/program.h"

// Overload resolution, and calls of the program's functions.

namespace wavestep::values {

using Arguments = std::span<const Value>;

/// `callee` is a function, a pointer to one, or an object with `operator()`. `result` is the type
/// that the call is cast to, if any, which a function without debug information needs.
Value call_value(Program& program, const Value& callee, Arguments arguments, const Type* result);
/// A function, or a method of `this`, by name.
Value call_named(Program& program, std::string_view name, Arguments arguments, const Type* result);
/// Nothing if the class has no such method. "Base::f" does not go to an overrider.
std::optional<Value> call_method(Program& program, const Value& object, std::string_view name,
                                 Arguments arguments);
/// `operator+` and so on, as a method of the first operand or as a function. Throws if neither.
Value call_operator(Program& program, std::string_view spelling, Arguments operands);
Value call_through_member_pointer(Program& program, const Value& object, const Value& pointer,
                                  Arguments arguments);

}  // namespace wavestep::values
