#include "values/names.h"

#include <algorithm>

#include "support/error.h"
#include "values/members.h"
#include "values/spelling.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

bool is_closure(const Type* type) {
  const std::string_view name = last_component(type->stripped()->name);
  return name.empty() || name.starts_with("<lambda") || name.starts_with("{lambda");
}

/// The pointer that the frame's function is called on: clang calls a lambda's `this`, and GCC
/// `__closure`.
std::optional<Value> receiver(Program& program) {
  for (const std::string_view name : {"__closure", "this"}) {
    std::optional<Value> pointer = program.context().find_local(name);
    if (pointer && is_pointer(pointer->type())) return pointer;
  }
  return std::nullopt;
}

/// GCC puts two underscores before the name of a capture.
std::optional<Value> find_capture(Program& program, const Value& closure, std::string_view name) {
  for (const std::string& member : {std::string(name), "__" + std::string(name)}) {
    if (find_member(closure.type()->stripped()->target, member) != nullptr) {
      return find_member(program, program.pointee(closure), member);
    }
  }
  return std::nullopt;
}

std::optional<Value> this_pointer(Program& program) {
  std::optional<Value> pointer = receiver(program);
  if (!pointer || !is_closure(pointer->type()->stripped()->target)) return pointer;
  const std::optional<Value> captured = find_capture(program, *pointer, "this");
  if (!captured) return pointer;
  // `[*this]` captures the object and not a pointer to it.
  return is_pointer(captured->type()) ? *captured : program.address_of(*captured);
}

std::optional<Value> find_implicit_member(Program& program, std::string_view name) {
  const std::optional<Value> pointer = receiver(program);
  if (!pointer) return std::nullopt;
  if (is_closure(pointer->type()->stripped()->target)) {
    if (std::optional<Value> capture = find_capture(program, *pointer, name)) return capture;
  }
  // The types are asked first: a global must stay readable where `this` is not.
  Program types(program.context(), Program::Mode::TypesOnly);
  const std::optional<Value> model = implicit_object(types);
  if (!model || find_member(model->type(), name) == nullptr) return std::nullopt;
  return find_member(program, *implicit_object(program), name);
}

/// `Class::member`: a static member, or else a member of `this`.
std::optional<Value> find_in_class(Program& program, const Type* record, std::string_view name) {
  const symbols::Member* member = find_member(record, name);
  if (member == nullptr) return std::nullopt;
  if (member->is_static) {
    Program types(program.context(), Program::Mode::TypesOnly);
    return find_member(types, Value::unknown(record), name);
  }
  const std::optional<Value> object = implicit_object(program);
  if (!object || !derives_from(object->type(), record)) return std::nullopt;
  return find_member(program, upcast(program, *object, record), name);
}

std::optional<Value> find_in_enum(const Type* type, std::string_view name) {
  for (const symbols::Enumerator& enumerator : type->stripped()->body().enumerators) {
    if (enumerator.name == name) return Value::integer(type, enumerator.value);
  }
  return std::nullopt;
}

[[noreturn]] void fail_to_resolve(Program& program, std::string_view name) {
  const std::string_view scope = scope_of(name), last = last_component(name);
  if (scope.empty()) fail("No symbol \"{}\" in current context.", last);
  if (const Type* type = program.context().find_type(scope)) {
    if (kind_of(type) == TypeKind::Enum) fail("There is no enumerator named {}", last);
    if (find_member(type, last) != nullptr) fail("Cannot reference non-static field \"{}\"", last);
    fail("There is no field named {}", last);
  }
  if (program.context().is_namespace(scope)) {
    fail("No symbol \"{}\" in namespace \"{}\".", last, scope);
  }
  if (scope.find('.') != std::string_view::npos ||
      !program.context().find_functions(scope).empty()) {
    fail("No symbol \"{}\" in specified context.", last);
  }
  fail("No symbol \"{}\" in current context.", scope);
}

}  // namespace

std::optional<Value> implicit_object(Program& program) {
  const std::optional<Value> pointer = this_pointer(program);
  if (!pointer) return std::nullopt;
  return program.referent(program.pointee(*pointer));
}

std::optional<Value> find_variable(Program& program, std::string_view name) {
  Context& context = program.context();
  if (name == "this") return this_pointer(program);
  if (name.find(':') == std::string_view::npos) {
    if (std::optional<Value> local = context.find_local(name)) return local;
    if (std::optional<Value> member = find_implicit_member(program, name)) return member;
  }
  std::optional<Value> found = context.find_global(name);
  const std::string_view scope = scope_of(name), last = last_component(name);
  if (scope.empty()) return found;
  if (found) {
    // A function's static variable has a symbol of that name, but only the function has its type.
    return is_untyped(found->type()) ? context.find_in(scope, last).value_or(*found) : found;
  }
  if (const Type* type = program.context().find_type(scope)) {
    return kind_of(type) == TypeKind::Enum ? find_in_enum(type, last)
                                           : find_in_class(program, type, last);
  }
  return context.find_in(scope, last);
}

bool is_variable(Program& program, std::string_view name) {
  return find_variable(program, name).has_value();
}

const Type* class_of_name(Program& program, std::string_view name) {
  const std::string_view scope = scope_of(name);
  const Type* type = scope.empty() ? nullptr : program.context().find_type(scope);
  return type != nullptr && type->stripped()->is_record() ? type->stripped() : nullptr;
}

Value resolve(Program& program, std::string_view name) {
  if (std::optional<Value> variable = find_variable(program, name)) return *std::move(variable);
  const std::vector<Value> functions = program.context().find_functions(name);
  if (!functions.empty()) return functions.front();
  if (const Type* record = class_of_name(program, name)) {
    const MethodSet methods = find_methods(record, last_component(name));
    if (!methods.overloads.empty()) {
      const symbols::Method& method = *methods.overloads.front();
      return Value::at(method.type, entry_of(program, methods.owner, method));
    }
  }
  if (name == "NULL") return Value::of(program.types().data_pointer(), {});
  fail_to_resolve(program, name);
}

}  // namespace wavestep::values
