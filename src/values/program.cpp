#include "values/program.h"

#include "support/error.h"
#include "values/type_traits.h"

namespace wavestep::values {

Value element_at(const Value& array, const Type* element, uint64_t index) {
  return array.part(element, index * size_of(element) * 8);
}

Number Program::number(const Value& value) {
  try {
    return Number::decode(value.type(), value.bytes(context_));
  } catch (const Error&) {
    if (!types_only()) throw;
    return Number::from_signed(1);
  }
}

uint64_t Program::word_at(Address address) {
  return number(Value::at(builtin_type(Builtin::UnsignedLong), address)).to_int64();
}

int64_t Program::integer(const Value& value) {
  const Value scalar = referent(value);
  if (!is_scalar(scalar.type())) fail("Value can't be converted to integer.");
  return number(scalar).to_int64();
}

bool Program::truth(const Value& value) {
  const Value scalar = decayed(value);
  if (!is_scalar(scalar.type())) fail("Argument to arithmetic operation not a number or boolean.");
  return !number(scalar).is_zero();
}

Value Program::referent(const Value& value) {
  Value object = value.type()->stripped()->is_reference() ? pointee(value) : value;
  const Type* type = object.type()->stripped();
  if (!type->is_record() || type->body().is_complete || size_of(type) != 0) return object;
  const Type* definition = context_.find_type("::" + type->name);
  return definition != nullptr && definition->is_record() ? object.as(definition) : object;
}

Value Program::decayed(const Value& value) {
  Value object = referent(value);
  const Type* type = object.type()->stripped();
  if (type->kind == TypeKind::Function) return address_of(object);
  if (type->kind != TypeKind::Array || type->is_vector) return object;
  return address_of((object.location() ? object : in_memory(object)).as(type->target));
}

Address Program::target_of(const Value& pointer) {
  return {static_cast<uint64_t>(number(pointer).bits()),
          pointer.type()->stripped()->address_space.value_or(AddressSpace::Global)};
}

Value Program::pointee(const Value& pointer) {
  const Type* type = pointer.type()->stripped();
  if (types_only()) return Value::at(type->target, target_of(pointer));
  const symbols::Contents contents = pointer.read(context_);
  if (contents.gaps.empty()) {
    return Value::at(type->target, Address{to_unsigned(contents.bytes),
                                           type->address_space.value_or(AddressSpace::Global)});
  }
  const symbols::Gap& gap = contents.gaps.front();
  if (gap.fault) fail_to_access(*gap.fault);
  const std::optional<symbols::Location> place = pointer.location();
  if (place && gap.reason == symbols::kSyntheticPointer) {
    return Value::at(type->target, context_.locate_pointee(place->pieces.front()));
  }
  return Value::unknown(type->target, gap.reason);
}

Value Program::pointer_to(const Type* type, Address address) {
  const bool is_flat = address.space == AddressSpace::Global;
  return Value::integer(
      types().pointer_to(type, is_flat ? std::nullopt : std::optional(address.space)),
      static_cast<int64_t>(address.offset));
}

Value Program::address_of(const Value& value) {
  const Value object = referent(value);
  if (object.address()) return pointer_to(object.type(), *object.address());
  const std::optional<symbols::Location> place = object.location();
  if (place && types_only()) return pointer_to(object.type(), {});
  if (place && !place->pieces.empty() &&
      place->pieces.front().kind == symbols::Piece::Kind::Undefined) {
    return Value::unknown(types().pointer_to(object.type()), place->pieces.front().reason);
  }
  fail("Attempt to take address of value not located in memory.");
}

Value Program::in_memory(const Value& value) {
  if (value.address()) return value;
  if (types_only()) return Value::at(value.type(), Address{});
  const Bytes bytes = value.bytes(context_);
  Value copy = Value::at(value.type(), Address{context_.allocate(bytes.size())});
  copy.write(context_, bytes);
  return copy;
}

Value Program::store(const Value& target, const Value& source) {
  if (types_only()) return target;
  target.write(context_, source.bytes(context_));
  return target;
}

Value Program::call(Address entry, const Type* type, std::span<const Value> arguments) {
  if (types_only()) return Value::unknown(type->target);
  return context_.call(entry.offset, type, arguments);
}

}  // namespace wavestep::values
