#include <algorithm>
#include <bit>
#include <initializer_list>
#include <utility>
#include <vector>

#include "support/error.h"
#include "values/library.h"
#include "values/members.h"
#include "values/print.h"
#include "values/spelling.h"
#include "values/type_traits.h"

// An object's own fields are found by name, because an allocator or comparator may come before
// them. Nodes on the heap are read by the offsets that libstdc++'s ABI fixes, because compilers
// often leave their types out.

namespace wavestep::values {
namespace {

using Kind = Container::Kind;
using Entry = Container::Entry;

constexpr uint64_t kWord = sizeof(uint64_t);

/// The object is not what its name promises; it is then shown as a plain struct.
struct UnknownLayout : std::exception {};

uint64_t align_up(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

std::string count_of_elements(uint64_t count) {
  return strfmt("with {} element{}", count, count == 1 ? "" : "s");
}

/// One library object being opened.
class Object {
 public:
  Object(Program& program, Value value, std::string_view name)
      : program(program), value(std::move(value)), name(name) {}

  Value field(std::initializer_list<std::string_view> path) const {
    Value part = value;
    for (const std::string_view step : path) {
      std::optional<Value> member = find_member(program, part, step);
      if (!member) throw UnknownLayout();
      part = *std::move(member);
    }
    return part;
  }

  uint64_t number(std::initializer_list<std::string_view> path) const {
    return program.integer(field(path));
  }

  const Type* argument(size_t index) const {
    const auto& arguments = value.type()->stripped()->body().template_arguments;
    if (index >= arguments.size() || arguments[index].type == nullptr) throw UnknownLayout();
    return program.referent(Value::at(arguments[index].type, Address{})).type();
  }

  /// Of something that is stored, so never zero.
  static uint64_t stride(const Type* element) {
    if (size_of(element) == 0) throw UnknownLayout();
    return size_of(element);
  }

  /// "std::optional<int>"
  std::string title(const Type* argument) const {
    return abbreviated_name(strfmt("{}<{}>", name, type_name(argument)));
  }

  void require(bool sane) const {
    if (!sane && !program.types_only()) fail("{} is corrupt or not yet constructed", name);
  }

  Program& program;
  const Value value;
  const std::string_view name;
};

Container indexed(Container container, std::function<Value(uint64_t)> at) {
  container.at = at;
  container.next = [at = std::move(at), size = *container.size,
                    index = uint64_t{0}]() mutable -> std::optional<Entry> {
    if (index == size) return std::nullopt;
    return Entry{at(index++)};
  };
  return container;
}

Container contiguous(Container container) {
  auto at = [element = container.element, data = *container.data](uint64_t index) {
    return Value::at(element, data + index * size_of(element));
  };
  return indexed(std::move(container), at);
}

Container listed(Container container, std::vector<Value> values) {
  container.size = values.size();
  return indexed(std::move(container),
                 [values = std::move(values)](uint64_t index) { return values[index]; });
}

Container open_bit_vector(const Object& object) {
  const uint64_t start = object.number({"_M_impl", "_M_start", "_M_p"});
  const uint64_t finish = object.number({"_M_impl", "_M_finish", "_M_p"});
  const uint64_t end = object.number({"_M_impl", "_M_end_of_storage"});
  const uint64_t size = (finish - start) * 8 + object.number({"_M_impl", "_M_finish", "_M_offset"});
  const uint64_t capacity = (end - start) * 8;
  object.require(start <= finish && finish <= end && size <= capacity);
  const Type* element = builtin_type(Builtin::Bool);
  return indexed(
      {.summary = strfmt("std::vector<bool> of length {}, capacity {}", size, capacity),
       .element = element,
       .size = size,
       .capacity = capacity},
      [=](uint64_t i) { return Value::at(element, Address{start}).part(element, i, 1); });
}

Container open_vector(const Object& object) {
  const Value start = object.field({"_M_impl", "_M_start"});
  if (start.type()->stripped()->name == "std::_Bit_iterator") return open_bit_vector(object);
  if (!is_pointer(start.type())) throw UnknownLayout();
  const Type* element = object.argument(0);
  const uint64_t stride = Object::stride(element);
  const uint64_t first = object.program.integer(start);
  const uint64_t finish = object.number({"_M_impl", "_M_finish"});
  const uint64_t end = object.number({"_M_impl", "_M_end_of_storage"});
  object.require(first <= finish && finish <= end && (finish - first) % stride == 0);
  const uint64_t size = (finish - first) / stride, capacity = (end - first) / stride;
  return contiguous({.summary = strfmt("std::vector of length {}, capacity {}", size, capacity),
                     .element = element,
                     .size = size,
                     .capacity = capacity,
                     .data = Address{first}});
}

Container open_array(const Object& object) {
  const Value elements = object.field({"_M_elems"});
  const Type* type = elements.type()->stripped();
  if (type->kind != TypeKind::Array) throw UnknownLayout();
  return indexed({.kind = Kind::Array,
                  .element = type->target,
                  .size = type->count.value_or(0),
                  .data = elements.address()},
                 [=](uint64_t index) { return element_at(elements, type->target, index); });
}

Container open_deque(const Object& object) {
  constexpr uint64_t kBlockBytes = 512;
  const Type* element = object.argument(0);
  const uint64_t stride = Object::stride(element);
  const uint64_t per_block = std::max<uint64_t>(kBlockBytes / stride, 1);
  const auto place_in_block = [&](std::string_view end) {
    return (object.number({"_M_impl", end, "_M_cur"}) -
            object.number({"_M_impl", end, "_M_first"})) /
           stride;
  };
  const uint64_t blocks = object.number({"_M_impl", "_M_start", "_M_node"});
  const uint64_t last_block = object.number({"_M_impl", "_M_finish", "_M_node"});
  const uint64_t first = place_in_block("_M_start"), last = place_in_block("_M_finish");
  const uint64_t end = (last_block - blocks) / kWord * per_block + last;
  object.require(blocks <= last_block && first < per_block && last < per_block && first <= end);
  return indexed({.summary = "std::deque " + count_of_elements(end - first),
                  .element = element,
                  .size = end - first},
                 [=, &program = object.program](uint64_t index) {
                   const uint64_t place = first + index;
                   const Address block{program.word_at({blocks + place / per_block * kWord})};
                   return Value::at(element, block + place % per_block * stride);
                 });
}

/// Goes by the name alone: clang only declares std::string, which the library instantiates.
Container open_text(const Object& object, uint64_t data_word, uint64_t size_word) {
  constexpr Builtin kCharacters[] = {Builtin::Char, Builtin::WideChar, Builtin::Char16,
                                     Builtin::Char32};
  const TemplateName name(object.value.type()->stripped()->name);
  const auto* character = std::ranges::find_if(kCharacters, [&](Builtin candidate) {
    return !name.arguments.empty() && name.arguments[0] == builtin_type(candidate)->name;
  });
  const bool has_own_allocator =
      name.arguments.size() > 2 && !name.arguments[2].starts_with("std::allocator<");
  if (character == std::end(kCharacters)) throw UnknownLayout();
  const auto word = [&](uint64_t index) -> uint64_t {
    return object.program.integer(element_at(object.value, builtin_type(Builtin::Long), index));
  };
  const uint64_t data =
      has_own_allocator ? object.number({"_M_dataplus", "_M_p"}) : word(data_word);
  const uint64_t size = has_own_allocator ? object.number({"_M_string_length"}) : word(size_word);
  return contiguous({.kind = Kind::Text,
                     .element = builtin_type(*character),
                     .size = size,
                     .data = Address{data}});
}

Container open_string(const Object& object) { return open_text(object, 0, 1); }
Container open_string_view(const Object& object) { return open_text(object, 1, 0); }

/// What the nodes of a linked container hold, and where.
class Payload {
 public:
  /// `nodes` are the names that the node's type may have, with `{}` for the stored type. Only the
  /// debug information knows of an `alignas`; without it the alignment is worked out.
  Payload(const Object& object, bool is_map, uint64_t header,
          std::initializer_list<std::string_view> nodes)
      : key_(is_map ? object.argument(0) : nullptr), value_(object.argument(is_map ? 1 : 0)) {
    std::string stored = type_name(value_);
    uint64_t alignment = alignment_of(value_);
    if (is_map) {
      stored = strfmt("std::pair<{} const, {} >", type_name(key_), stored);
      value_offset_ = described_offset(object.program, stored, "second")
                          .value_or(align_up(Object::stride(key_), alignment));
      alignment = std::max(alignment, alignment_of(key_));
    }
    offset_ = align_up(header, alignment);
    for (const std::string_view node : nodes) {
      const std::string name = strfmt(fmt::runtime(node), stored);
      offset_ = described_offset(object.program, name, "_M_storage").value_or(offset_);
    }
  }

  const Type* element() const { return value_; }

  Entry in(uint64_t node) const {
    const Address start{node + offset_};
    return {Value::at(value_, start + value_offset_),
            key_ != nullptr ? std::optional(Value::at(key_, start)) : std::nullopt};
  }

 private:
  static std::optional<uint64_t> described_offset(Program& program, const std::string& record,
                                                  std::string_view member) {
    const Type* type = program.context().find_type(record);
    return type != nullptr ? offset_of_member(type, member) : std::nullopt;
  }

  const Type* key_;
  const Type* value_;
  uint64_t offset_ = 0;
  uint64_t value_offset_ = 0;
};

/// Nodes whose first word leads to the next, up to `end`.
auto walk_chain(Program& program, const Payload& payload, uint64_t first, uint64_t end) {
  // Brent's method: a walk that comes back to a node that it remembers is in a cycle.
  return [=, &program, node = first, remembered = end,
          steps = uint64_t{0}]() mutable -> std::optional<Entry> {
    if (node == end) return std::nullopt;
    if (node == remembered) fail("the nodes form a cycle");
    if (std::has_single_bit(++steps)) remembered = node;
    return payload.in(std::exchange(node, program.word_at({node})));
  };
}

Container open_list(const Object& object) {
  const Payload payload(object, false, 2 * kWord, {"std::_List_node<{} >"});
  const Value head = object.field({"_M_impl", "_M_node"});
  if (!head.address()) throw UnknownLayout();
  const uint64_t first = object.number({"_M_impl", "_M_node", "_M_next"});
  const uint64_t end = head.address()->offset;
  return {.kind = Kind::Numbered,
          .summary = (first == end ? "empty " : "") + std::string(object.name),
          .element = payload.element(),
          .size = object.number({"_M_impl", "_M_node", "_M_size"}),
          .next = walk_chain(object.program, payload, first, end)};
}

Container open_forward_list(const Object& object) {
  const Payload payload(object, false, kWord, {"std::_Fwd_list_node<{} >"});
  const uint64_t first = object.number({"_M_impl", "_M_head", "_M_next"});
  return {.kind = Kind::Numbered,
          .summary = (first == 0 ? "empty " : "") + std::string(object.name),
          .element = payload.element(),
          .next = walk_chain(object.program, payload, first, 0)};
}

Container associative(const Object& object, const Payload& payload, uint64_t size) {
  return {.kind = object.name.ends_with("map") ? Kind::Map : Kind::Numbered,
          .summary = strfmt("{} {}", object.name, count_of_elements(size)),
          .element = payload.element(),
          .size = size};
}

Container open_hash_table(const Object& object) {
  const Payload payload(
      object, object.name.ends_with("map"), kWord,
      {"std::__detail::_Hash_node<{}, false>", "std::__detail::_Hash_node<{}, true>"});
  Container table = associative(object, payload, object.number({"_M_h", "_M_element_count"}));
  table.next =
      walk_chain(object.program, payload, object.number({"_M_h", "_M_before_begin", "_M_nxt"}), 0);
  return table;
}

Container open_tree(const Object& object) {
  constexpr uint64_t kLeft = 2 * kWord, kRight = 3 * kWord, kHeader = 4 * kWord;
  constexpr size_t kMaxHeight = 128;  // Of a red-black tree that fills the address space.
  const Payload payload(object, object.name.ends_with("map"), kHeader, {"std::_Rb_tree_node<{} >"});
  Container tree =
      associative(object, payload, object.number({"_M_t", "_M_impl", "_M_node_count"}));
  tree.next = [payload, &program = object.program, left = *tree.size,
               node = object.number({"_M_t", "_M_impl", "_M_header", "_M_parent"}),
               ancestors = std::vector<uint64_t>()]() mutable -> std::optional<Entry> {
    if (left == 0) return std::nullopt;
    for (; node != 0; node = program.word_at({node + kLeft})) {
      if (ancestors.size() == kMaxHeight) fail("the nodes form a cycle");
      ancestors.push_back(node);
    }
    if (ancestors.empty()) fail("the tree has fewer nodes than it claims");
    const uint64_t current = ancestors.back();
    ancestors.pop_back();
    node = program.word_at({current + kRight});
    --left;
    return payload.in(current);
  };
  return tree;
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

Container open_tuple(const Object& object) {
  std::vector<Value> elements = tuple_elements(object.program, object.value);
  const char* summary = elements.empty() ? "empty std::tuple" : "std::tuple containing";
  return listed({.kind = Kind::Tuple, .summary = summary}, std::move(elements));
}

Container open_optional(const Object& object) {
  const Type* element = object.argument(0);
  Container optional{.kind = Kind::Optional, .summary = object.title(element), .element = element};
  const uint64_t engaged = object.number({"_M_payload", "_M_engaged"});
  object.require(engaged <= 1);
  if (engaged != 0)
    return listed(optional, {object.field({"_M_payload", "_M_payload"}).as(element)});
  optional.summary += " [no contained value]";
  return listed(optional, {});
}

Container pointing(const Object& object, Container container, const Value& pointer) {
  if (!is_pointer(pointer.type())) throw UnknownLayout();
  const Type* owned = object.argument(0);
  container.kind = Kind::Pointer;
  container.element = kind_of(owned) == TypeKind::Array ? owned->stripped()->target : owned;
  container.data = object.program.target_of(pointer);
  container.summary.insert(0, object.title(owned));
  return listed(std::move(container), {pointer});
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
  return listed({.kind = Kind::Atomic, .summary = object.title(element), .element = element},
                {object.value.as(element)});
}

Container open_iterator(const Object& object) {
  const Value pointer = object.field({"_M_current"});
  if (!is_pointer(pointer.type())) throw UnknownLayout();
  const Value target = object.program.pointee(pointer);
  return listed({.kind = Kind::Iterator, .element = target.type(), .data = target.address()},
                {target});
}

struct Layout {
  std::string_view name;
  Container (*open)(const Object&);
};

constexpr Layout kLayouts[] = {
    {"std::vector", open_vector},
    {"std::array", open_array},
    {"std::deque", open_deque},
    {"std::__cxx11::basic_string", open_string},
    {"std::basic_string_view", open_string_view},
    {"std::__cxx11::list", open_list},
    {"std::forward_list", open_forward_list},
    {"std::map", open_tree},
    {"std::multimap", open_tree},
    {"std::set", open_tree},
    {"std::multiset", open_tree},
    {"std::unordered_map", open_hash_table},
    {"std::unordered_multimap", open_hash_table},
    {"std::unordered_set", open_hash_table},
    {"std::unordered_multiset", open_hash_table},
    {"std::tuple", open_tuple},
    {"std::optional", open_optional},
    {"std::unique_ptr", open_unique_pointer},
    {"std::shared_ptr", open_shared_pointer},
    {"std::weak_ptr", open_shared_pointer},
    {"std::atomic", open_atomic},
    {"__gnu_cxx::__normal_iterator", open_iterator},
};

}  // namespace

std::optional<Container> open_container(Program& program, const Value& value) {
  const Type* type = value.type()->stripped();
  const std::string_view head = std::string_view(type->name).substr(0, type->name.find('<'));
  const auto* layout = std::ranges::find(kLayouts, head, &Layout::name);
  if (layout == std::end(kLayouts) || !type->is_record() ||
      !TemplateName(type->name).tail.empty()) {
    return std::nullopt;
  }
  try {
    return layout->open(Object(program, value, layout->name));
  } catch (const UnknownLayout&) {
    return std::nullopt;
  }
}

}  // namespace wavestep::values
