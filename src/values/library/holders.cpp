#include <utility>

#include "support/format.h"
#include "values/library/layouts.h"
#include "values/members.h"
#include "values/print.h"
#include "values/spelling.h"
#include "values/type_traits.h"

namespace wavestep::values::library {
namespace {

std::string title(const Object& object) {
  return abbreviated_name(object.value.type()->stripped()->name);
}

/// A tuple derives from a `_Tuple_impl`, and each of those from the next and from a `_Head_base`,
/// which holds one element or, if that is empty, derives from it.
std::vector<Value> tuple_elements(Program& program, const Value& tuple) {
  std::vector<Value> elements;
  std::optional<Value> level = tuple;
  for (unsigned depth = 0; level; ++depth) {
    const Value current = *std::exchange(level, std::nullopt);
    const symbols::TypeBody& body = current.type()->stripped()->body();
    if (!body.is_complete || depth > kMaxTypeDepth) throw UnknownLayout();
    for (const symbols::BaseClass& base : body.bases) {
      const Value part = base_value(program, current, base);
      const Type* type = base.type->stripped();
      if (!type->name.starts_with("std::_Head_base<")) {
        level = part;
      } else if (!type->body().members.empty()) {
        elements.push_back(member_value(program, part, type->body().members.front()));
      } else if (!type->body().bases.empty()) {
        elements.push_back(base_value(program, part, type->body().bases.front()));
      } else {
        throw UnknownLayout();
      }
    }
  }
  return elements;
}

Container pointing(const Object& object, Container container, const Value& pointer) {
  if (!is_pointer(pointer.type())) throw UnknownLayout();
  const Type* owned = object.argument(0);
  container.kind = Kind::Pointer;
  container.element = kind_of(owned) == TypeKind::Array ? owned->stripped()->target : owned;
  container.data = object.program.target_of(pointer);
  container.summary.insert(0, strfmt("{}<{}>", object.name, type_name(owned)));
  return listed(std::move(container), {pointer});
}

Container pointer_iterator(const Object& object, const Value& pointer, bool is_contiguous) {
  if (!is_pointer(pointer.type())) throw UnknownLayout();
  const Value target = object.program.pointee(pointer);
  return listed({.kind = Kind::Iterator,
                 .element = target.type(),
                 .data = is_contiguous ? target.address() : std::nullopt},
                {target});
}

}  // namespace

Container open_tuple(const Object& object) {
  std::vector<Value> elements = tuple_elements(object.program, object.value);
  const char* summary = elements.empty() ? "empty std::tuple" : "std::tuple containing";
  return listed({.kind = Kind::Tuple, .summary = summary}, std::move(elements));
}

Container open_optional(const Object& object) {
  const Type* element = object.argument(0);
  Container optional{.kind = Kind::Optional, .summary = title(object), .element = element};
  const uint64_t engaged = object.number({"_M_payload", "_M_engaged"});
  object.require(engaged <= 1);
  if (engaged != 0)
    return listed(optional, {object.field({"_M_payload", "_M_payload"}).as(element)});
  optional.summary += " [no contained value]";
  return listed(optional, {});
}

Container open_unique_pointer(const Object& object) {
  const std::vector<Value> parts = tuple_elements(object.program, object.field({"_M_t", "_M_t"}));
  if (parts.empty()) throw UnknownLayout();
  return pointing(object, {}, parts.front());
}

Container open_shared_pointer(const Object& object) {
  // The two counts follow the control block's pointer to its virtual table.
  const Address block{object.number({"_M_refcount", "_M_pi"})};
  Container shared{.summary = " (empty)", .use_count = 0};
  if (block.offset != 0) {
    const uint64_t counts = object.program.word_at(block + kWord);
    const auto uses = static_cast<uint32_t>(counts), weak = static_cast<uint32_t>(counts >> 32);
    // All the owners together hold one weak reference.
    shared.summary = uses == 0 ? strfmt(" (expired, weak count {})", weak)
                               : strfmt(" (use count {}, weak count {})", uses, weak - 1);
    shared.use_count = uses;
  }
  return pointing(object, std::move(shared), object.field({"_M_ptr"}));
}

Container open_atomic(const Object& object) {
  const Type* element = object.argument(0);
  if (size_of(element) != size_of(object.value.type())) throw UnknownLayout();
  return listed({.kind = Kind::Atomic, .summary = title(object), .element = element},
                {object.value.as(element)});
}

Container open_variant(const Object& object) {
  const Value tag = object.field({"_M_index"});
  const Number index = object.program.number(tag);
  if (index.bits() == Number::from_signed(-1).converted_to(tag.type()).bits()) {
    return listed({.kind = Kind::Variant, .summary = title(object) + " [no contained value]"}, {});
  }
  const Type* held = object.argument(index.to_int64());
  return listed({.kind = Kind::Variant,
                 .summary = strfmt("{} [index {}]", title(object), index.to_int64()),
                 .element = held},
                {object.field({"_M_u"}).as(held)});
}

Container open_vector_iterator(const Object& object) {
  return pointer_iterator(object, object.field({"_M_current"}), true);
}

Container open_deque_iterator(const Object& object) {
  return pointer_iterator(object, object.field({"_M_cur"}), false);
}

}  // namespace wavestep::values::library
