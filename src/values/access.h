#pragma once

#include <string_view>

#include "values/program.h"

// The operators that lead from one object to another.

namespace wavestep::values {

/// `*value`
Value dereference(Program& program, const Value& value);
/// `array[index]`
Value subscript(Program& program, const Value& array, const Value& index);
/// `first@count`
Value repeat(Program& program, const Value& first, const Value& count);

/// The object whose member `value.name` or `value->name` names. As in GDB, a dot also follows a
/// pointer and an arrow also takes an object.
Value selected_object(Program& program, const Value& value, std::string_view name, bool is_arrow);
/// A data member or method of such an object. `name` may be qualified by a base.
Value select_member(Program& program, const Value& object, std::string_view name);

/// The part of `object` to which a pointer to a member applies.
Value member_pointer_object(Program& program, const Value& object, const Value& pointer);
/// `&Class::member`. Nothing if `name` is not that of a non-static member.
std::optional<Value> make_member_pointer(Program& program, std::string_view name);

}  // namespace wavestep::values
