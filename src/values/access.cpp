#include "values/access.h"

#include <array>

#include "support/error.h"
#include "values/calls.h"
#include "values/members.h"
#include "values/names.h"
#include "values/operators.h"
#include "values/print.h"
#include "values/spelling.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

/// Bounds a chain of `operator->`, and a corrupt pointer type that points to itself.
constexpr unsigned kMaxIndirections = 16;

Value subscript_array(const Value& array, VectorShape shape, uint64_t index) {
  if (index < shape.count) return element_at(array, shape.element, index);
  if (!array.address()) fail("no such vector element");
  return Value::at(shape.element, *array.address() + index * size_of(shape.element));
}

}  // namespace

Value dereference(Program& program, const Value& value) {
  Value operand = program.referent(value);
  const Type* type = operand.type()->stripped();
  if (type->kind == TypeKind::Function) return operand;
  if (type->kind == TypeKind::Array) return operand.as(type->target);
  if (is_record(type)) return call_operator(program, "*", std::array{operand});
  if (is_integral(type)) {
    return Value::at(builtin_type(Builtin::Int), program.target_of(operand));
  }
  if (type->kind != TypeKind::Pointer) fail("Attempt to take contents of a non-pointer value.");
  if (kind_of(type->target) == TypeKind::Void) fail("Attempt to dereference a generic pointer.");
  return program.pointee(operand);
}

Value subscript(Program& program, const Value& array, const Value& index) {
  const Value base = program.referent(array), position = program.referent(index);
  const Type* type = base.type()->stripped();
  std::optional<VectorShape> shape = vector_shape_of(type);
  if (!shape && is_record(type)) return call_operator(program, "[]", std::array{base, position});
  if (type->kind == TypeKind::Array) shape = {type->target, type->count.value_or(0)};
  if (!shape && type->kind != TypeKind::Pointer) {
    const bool reversed =
        is_pointer(position.type()) || kind_of(position.type()) == TypeKind::Array;
    if (is_integral(type) && reversed) return subscript(program, position, base);
    fail("cannot subscript something of type `{}'", type_name(base.type()));
  }
  if (!is_integral(position.type())) fail("Array subscript is not an integer.");
  if (shape && program.types_only()) return base.as(shape->element);
  if (shape) return subscript_array(base, *shape, program.integer(position));

  // Going through the target keeps a pointer that was optimised away usable.
  const Value first = dereference(program, base);
  if (!first.address()) return element_at(first, first.type(), program.integer(position));
  return program.pointee(apply(program, Operator::Add, base, position));
}

Value repeat(Program& program, const Value& first, const Value& count) {
  const Value element = program.referent(first);
  if (!is_integral(program.referent(count).type()))
    fail("Non-integral right operand for \"@\" operator.");
  if (!element.location() || element.bit_size() != 0) {
    fail("Only values in memory can be extended with '@'.");
  }
  const int64_t length = program.integer(count);
  if (length < 1 && !program.types_only()) fail("Invalid number {} of repetitions.", length);
  const Type* type = program.types().array_of(element.type(), std::max<int64_t>(length, 1));
  return element.address() ? Value::at(type, *element.address()) : element.as(type);
}

Value selected_object(Program& program, const Value& value, std::string_view name, bool is_arrow) {
  Value object = program.referent(value);
  bool wants_pointer = is_arrow;
  for (unsigned step = 0; step < kMaxIndirections; ++step) {
    const Type* type = object.type()->stripped();
    if (type->kind == TypeKind::Pointer) {
      object = program.referent(program.pointee(object));
      wants_pointer = false;
    } else if (type->kind == TypeKind::Array && !type->is_vector) {
      object = program.referent(object.as(type->target));
      wants_pointer = false;
    } else if (type->is_record() && wants_pointer) {
      const std::optional<Value> inner = call_method(program, object, "operator->", {});
      if (!inner) break;
      object = program.referent(*inner);
    } else {
      break;
    }
  }
  if (!object.type()->stripped()->is_record() && !find_member(program, object, name)) {
    fail("Attempt to extract a component of a value that is not a structure{}.",
         is_arrow ? " pointer" : "");
  }
  return object;
}

Value select_member(Program& program, const Value& object, std::string_view name) {
  if (const Type* base = class_of_name(program, name);
      base != nullptr && derives_from(object.type(), base)) {
    return select_member(program, upcast(program, object, base), last_component(name));
  }
  if (std::optional<Value> member = find_member(program, object, name)) return *std::move(member);
  const Type* type = object.type()->stripped();
  if (type->name.empty()) {
    // GCC's name for what a lambda has captured.
    if (auto capture = find_member(program, object, "__" + std::string(name))) return *capture;
  }
  const MethodSet methods = find_methods(type, name);
  if (methods.overloads.empty()) {
    const Type* hidden = find_incomplete_part(type);
    if (hidden == nullptr) fail("There is no member or method named {}.", name);
    fail(
        "Cannot find {}: the debug information only declares {}. With clang, build with "
        "-fstandalone-debug.",
        name, abbreviated_name(hidden->name));
  }
  const symbols::Method& method = *methods.overloads.front();
  return Value::at(method.type, entry_of(program, methods.owner, method));
}

Value member_pointer_object(Program& program, const Value& object, const Value& pointer) {
  const Type* type = pointer.type()->stripped();
  if (type->kind != TypeKind::MemberPointer || type->containing_class == nullptr) {
    fail("non-pointer-to-member value used in pointer-to-member construct");
  }
  const Value whole = selected_object(program, object, {}, false);
  if (!derives_from(whole.type(), type->containing_class)) fail("Invalid cast.");
  return upcast(program, whole, type->containing_class);
}

std::optional<Value> make_member_pointer(Program& program, std::string_view name) {
  const Type* record = class_of_name(program, name);
  if (record == nullptr) return std::nullopt;
  const std::string_view last = last_component(name);
  if (const symbols::Member* member = find_member(record, last)) {
    const std::optional<uint64_t> offset = offset_of_member(record, last);
    if (member->is_static || !offset) return std::nullopt;
    return Number::from_unsigned(*offset).to_value(
        program.types().member_pointer(record, member->type));
  }
  const MethodSet methods = find_methods(record, last);
  if (methods.overloads.empty() || methods.overloads.front()->is_static) return std::nullopt;
  const symbols::Method& method = *methods.overloads.front();
  const uint64_t code = method.is_virtual && method.vtable_slot
                            ? *method.vtable_slot * sizeof(uint64_t) + 1
                            : entry_of(program, methods.owner, method).offset;
  return Number::from_unsigned(code).to_value(
      program.types().member_pointer(methods.owner, method.type));
}

}  // namespace wavestep::values
