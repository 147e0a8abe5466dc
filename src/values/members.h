#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "values/program.h"

// Finding one's way around a class: members, bases, methods and the Itanium ABI's virtual tables.

namespace wavestep::values {

/// A data member of `object` itself, not of its bases. A static one is looked up by name.
Value member_value(Program& program, const Value& object, const symbols::Member& member);
/// A direct base.
Value base_value(Program& program, const Value& object, const symbols::BaseClass& base);

/// A data member, which may be inherited or lie in an anonymous union.
std::optional<Value> find_member(Program& program, const Value& object, std::string_view name);
/// The same search, without an object.
const symbols::Member* find_member(const Type* record, std::string_view name);
/// The distance in bytes to a non-static member, if no virtual base lies on the way.
std::optional<uint64_t> offset_of_member(const Type* record, std::string_view name);

struct MethodSet {
  const Type* owner = nullptr;  ///< The record or the base of it that declares them.
  std::vector<const symbols::Method*> overloads;
};

/// "f" also finds the instances of a template `f`.
MethodSet find_methods(const Type* record, std::string_view name);
/// Where the code of a method is, without regard to overriders. Throws if it has none.
Address entry_of(Program& program, const Type* owner, const symbols::Method& method);

/// The record, or a base of it, that the debug information only declares. Null if none.
const Type* find_incomplete_part(const Type* record);

/// True also if the two are the same.
bool derives_from(const Type* derived, const Type* base);
/// The part of `object` that is a `base`, from which its type must derive.
Value upcast(Program& program, const Value& object, const Type* base);
/// The `derived` of which `object` is a base.
Value downcast(Program& program, const Value& object, const Type* derived);
/// The most derived object that `object` is part of, if its virtual table tells.
std::optional<Value> complete_object(Program& program, const Value& object);

}  // namespace wavestep::values
