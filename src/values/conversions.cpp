#include "values/conversions.h"

#include "support/error.h"
#include "values/members.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

/// Address 0 is a place like any other in the 32-bit address spaces.
constexpr uint64_t kNarrowNull = 0xffffffff;

bool is_narrow(AddressSpace space) {
  return space != AddressSpace::Global && space != AddressSpace::Generic;
}

AddressSpace space_of(const Type* pointer) {
  return pointer->stripped()->address_space.value_or(AddressSpace::Global);
}

bool is_null(Address address) {
  return address.offset == (is_narrow(address.space) ? kNarrowNull : 0);
}

uint64_t to_flat(Program& program, Address address) {
  if (!is_narrow(address.space) || program.types_only()) return address.offset;
  return is_null(address) ? 0 : program.context().generic_address(address);
}

uint64_t offset_in(Program& program, AddressSpace space, Address address) {
  if (address.space == space) return address.offset;
  const uint64_t flat = to_flat(program, address);
  if (!is_narrow(space) || program.types_only()) return flat;
  if (flat == 0) return kNarrowNull;
  const uint64_t offset = flat - to_flat(program, {0, space});
  if (offset >= kNarrowNull) {
    fail("Cannot convert pointer-to-'{}' to a pointer-to-'{}'", name_of(address.space),
         name_of(space));
  }
  return offset;
}

/// `object` seen as a related class. Nothing if the two are not related.
std::optional<Value> cast_class(Program& program, const Value& object, const Type* type) {
  if (!is_record(object.type()) || !is_record(type)) return std::nullopt;
  if (derives_from(object.type(), type)) return upcast(program, object, type);
  if (derives_from(type, object.type())) return downcast(program, object, type);
  return std::nullopt;
}

/// Nothing if the object turns out not to be a `type`.
std::optional<Value> cast_dynamically(Program& program, const Value& object, const Type* type) {
  if (!is_record(object.type())) fail("Argument to dynamic_cast does not have class type");
  if (derives_from(object.type(), type)) return upcast(program, object, type);
  if (program.types_only()) return object.as(type);
  std::optional<Value> whole = complete_object(program, object);
  if (!whole) fail("Couldn't determine value's most derived type for dynamic_cast");
  if (kind_of(type) == TypeKind::Void) return whole;
  if (!derives_from(whole->type(), type)) return std::nullopt;
  return upcast(program, *whole, type);
}

/// Where a pointer leads after a cast.
Address adjusted_target(Program& program, const Value& pointer, const Type* target, CastKind kind) {
  const Address address = program.target_of(pointer);
  if (kind == CastKind::Reinterpret || is_null(address)) return address;
  const Value object = Value::at(pointer.type()->stripped()->target, address);
  if (kind == CastKind::Dynamic) {
    const std::optional<Value> found = cast_dynamically(program, program.referent(object), target);
    return found ? *found->address() : Address{};
  }
  return *cast_class(program, object, target).value_or(object).address();
}

Value cast_to_pointer(Program& program, const Value& value, const Type* type, CastKind kind) {
  const Value source = program.decayed(value);
  if (is_integral(source.type())) return program.number(source).to_value(type);
  if (!is_pointer(source.type())) fail("Invalid cast.");
  const Type* target = type->stripped()->target;
  const Address address = adjusted_target(program, source, target, kind);
  if (!type->stripped()->address_space && address.space != AddressSpace::Global) {
    return program.pointer_to(target, address);
  }
  return Number::from_unsigned(offset_in(program, space_of(type), address)).to_value(type);
}

Value cast_to_reference(Program& program, const Value& object, const Type* type, CastKind kind) {
  const Type* target = type->stripped()->target;
  std::optional<Value> bound = object;
  if (kind == CastKind::Dynamic) {
    bound = cast_dynamically(program, object, target);
    if (!bound) fail("dynamic_cast failed");
  } else if (kind != CastKind::Reinterpret) {
    bound = cast_class(program, object, target).value_or(object);
  }
  const Address address = program.target_of(program.address_of(*bound));
  return Number::from_unsigned(offset_in(program, space_of(type), address)).to_value(type);
}

Value cast_to_number(Program& program, const Value& value, const Type* type) {
  const Value source = program.decayed(value);
  if (is_pointer(source.type())) {
    if (float_format_of(type)) fail("Invalid cast.");
    return Number::from_unsigned(flat_address(program, source)).to_value(type);
  }
  return program.number(source).to_value(type);
}

bool converts_to_number(const Type* type) {
  type = type->stripped();
  return is_scalar(type) || type->kind == TypeKind::Function ||
         (type->kind == TypeKind::Array && !type->is_vector);
}

/// Elements are converted one by one. A shorter array leaves the rest zero, as a string does.
Value convert_elements(Program& program, const Value& source, const Type* type, VectorShape shape) {
  const Type* from = source.type()->stripped();
  if (from->count.value_or(0) > shape.count) fail("Too many array elements");
  Bytes bytes;
  for (uint64_t i = 0; i < from->count.value_or(0) && bytes.size() <= kMaxValueSize; ++i) {
    const Value element = convert(program, element_at(source, from->target, i), shape.element);
    const Bytes part = element.bytes(program.context());
    if (part.empty()) break;
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return Value::of(type, std::move(bytes));
}

}  // namespace

uint64_t flat_address(Program& program, const Value& pointer) {
  return to_flat(program, program.target_of(pointer));
}

Value cast(Program& program, const Value& value, const Type* type, CastKind kind) {
  const Value source = program.referent(value);
  if (kind_of(source.type()) == TypeKind::Error && is_untyped(source.type())) {
    return source.as(type);
  }
  if (type->stripped()->is_reference()) return cast_to_reference(program, source, type, kind);
  if (is_pointer(type)) return cast_to_pointer(program, source, type, kind);
  if (kind == CastKind::Dynamic) {
    fail("Argument to dynamic_cast must be a pointer or reference type");
  }
  if (kind_of(type) == TypeKind::Void) return {};
  if (is_scalar(type) && converts_to_number(source.type())) {
    return cast_to_number(program, source, type);
  }
  if (std::optional<Value> related = cast_class(program, source, type)) return *related;

  // Beyond C++: an object may be viewed as anything.
  if (kind_of(source.type()) == TypeKind::Void) fail("Invalid cast.");
  if (size_of(type) == size_of(source.type()) && source.bit_size() == 0) return source.as(type);
  if (!source.address()) fail("Invalid cast.");
  return Value::at(type, *source.address());
}

Value convert(Program& program, const Value& value, const Type* type) {
  const Value source = program.referent(value);
  const Type* bare = type->stripped();
  if (bare->is_reference()) {
    const bool binds = is_record(bare->target) ? derives_from(source.type(), bare->target)
                                               : is_same_type(source.type(), bare->target);
    return cast(program, program.in_memory(binds ? source : convert(program, source, bare->target)),
                type);
  }
  if (bare->kind == TypeKind::Pointer) {
    const Address address = program.target_of(cast(program, source, type));
    return Number::from_unsigned(offset_in(program, space_of(type), address)).to_value(type);
  }
  if (is_scalar(type) && converts_to_number(source.type())) {
    return cast_to_number(program, source, type);
  }
  if (is_record(type) && derives_from(source.type(), type)) return upcast(program, source, type);
  if (is_same_type(source.type(), type)) return source.as(type);
  if (kind_of(source.type()) == TypeKind::Array) {
    std::optional<VectorShape> shape = vector_shape_of(type);
    if (bare->kind == TypeKind::Array) shape = {bare->target, bare->count.value_or(0)};
    if (shape && program.types_only()) return Value::unknown(type);
    if (shape) return convert_elements(program, source, type, *shape);
  }
  fail("Invalid cast.");
}

}  // namespace wavestep::values
