#include "values/type_factory.h"

#include <algorithm>
#include <array>

#include "support/format.h"

namespace wavestep::values {

using symbols::TypeBody;
using symbols::TypeHead;

const Type* TypeFactory::intern(TypeHead head, TypeBody body) {
  std::vector<const Type*> parts = head.parameters;
  parts.push_back(head.target);
  parts.push_back(head.containing_class);
  const Type*& type =
      made_[{head.kind, head.name, std::move(parts), head.count.value_or(head.is_variadic)}];
  if (type == nullptr) type = add(std::move(head), std::move(body));
  return type;
}

const Type* TypeFactory::sized_integer(unsigned bytes, bool is_signed) {
  return intern({.kind = TypeKind::Integer,
                 .name = strfmt("{}int{}_t", is_signed ? "" : "u", bytes * 8),
                 .byte_size = bytes,
                 .is_signed = is_signed});
}

const Type* TypeFactory::vector_of(const Type* element, uint64_t count) {
  return intern({.kind = TypeKind::Array, .target = element, .count = count, .is_vector = true});
}

const Type* TypeFactory::flags(std::string_view name, unsigned bytes,
                               std::span<const Flag> fields) {
  TypeBody body{.size = bytes};
  for (const Flag& field : fields) {
    body.members.push_back(
        {.name = field.name,
         .type = field.bits == 1 ? builtin_type(Builtin::Bool) : sized_integer(bytes, false),
         .bit_offset = field.first_bit,
         .bit_size = field.bits});
  }
  return intern({.kind = TypeKind::Integer, .name = std::string(name), .byte_size = bytes},
                std::move(body));
}

const Type* TypeFactory::union_of(std::string_view name,
                                  const std::vector<std::pair<std::string, const Type*>>& members) {
  TypeBody body;
  for (const auto& [member, type] : members) {
    body.members.push_back({.name = member, .type = type});
    body.size = std::max(body.size, type->size());
  }
  return intern({.kind = TypeKind::Union, .name = std::string(name)}, std::move(body));
}

const Type* TypeFactory::function(const Type* result, std::vector<const Type*> parameters,
                                  bool is_variadic) {
  return intern({.kind = TypeKind::Function,
                 .target = result,
                 .parameters = std::move(parameters),
                 .is_variadic = is_variadic});
}

const Type* TypeFactory::member_pointer(const Type* record, const Type* member) {
  // A pointer to a method also carries an adjustment for `this`.
  const uint64_t words = member->stripped()->kind == TypeKind::Function ? 2 : 1;
  return intern({.kind = TypeKind::MemberPointer,
                 .byte_size = words * sizeof(uint64_t),
                 .target = member,
                 .containing_class = record});
}

const Type* TypeFactory::data_pointer() { return pointer_to(builtin_type(Builtin::Void)); }

const Type* TypeFactory::code_pointer() {
  return pointer_to(function(builtin_type(Builtin::Void), {}));
}

const Type* TypeFactory::untyped_function() {
  return intern({.kind = TypeKind::Function,
                 .name = "<text variable, no debug info>",
                 .target = builtin_type(Builtin::Void),
                 .is_variadic = true});
}

const Type* TypeFactory::untyped_data() {
  return intern({.kind = TypeKind::Error, .name = "<data variable, no debug info>"});
}

const Type* TypeFactory::hip_builtin_vec() {
  const Type* coordinate = sized_integer(sizeof(uint32_t), false);
  return intern({.kind = TypeKind::Struct, .name = "__gdb_hip_builtin_vec"},
                {.size = 3 * sizeof(uint32_t),
                 .members = {{"x", coordinate, 0}, {"y", coordinate, 32}, {"z", coordinate, 64}}});
}

Value TypeFactory::hip_builtin_vec(uint32_t x, uint32_t y, uint32_t z) {
  // Conditions on `threadIdx` come here once for every lane.
  if (hip_builtin_vec_ == nullptr) hip_builtin_vec_ = hip_builtin_vec();
  return Value::of(hip_builtin_vec_, to_bytes(std::array{x, y, z}));
}

Value TypeFactory::string(std::string_view text) {
  const ByteView bytes = std::as_bytes(std::span(text));
  return Value::of(array_of(builtin_type(Builtin::Char), text.size() + 1),
                   {bytes.begin(), bytes.end()});
}

}  // namespace wavestep::values
