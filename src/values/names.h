#pragma once

#include <optional>
#include <string_view>

#include "values/program.h"

// C++ name lookup: locals, then a lambda's captures, then members of `this`, then the rest.

namespace wavestep::values {

/// A variable, data member or enumerator.
std::optional<Value> find_variable(Program& program, std::string_view name);
bool is_variable(Program& program, std::string_view name);

/// `*this`. In a lambda that is the object that it captured.
std::optional<Value> implicit_object(Program& program);

/// The class that a qualified name lies in, or null.
const Type* class_of_name(Program& program, std::string_view name);

/// What a name stands for in an expression. Throws if nothing.
Value resolve(Program& program, std::string_view name);

}  // namespace wavestep::values
