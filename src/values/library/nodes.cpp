#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "support/error.h"
#include "values/library/layouts.h"
#include "values/members.h"
#include "values/print.h"
#include "values/type_traits.h"

namespace wavestep::values::library {
namespace {

struct NodeLayout {
  uint64_t header;  ///< The bytes before what is stored.
  /// The names that the node's type may have, with `{}` for the stored type.
  std::array<std::string_view, 2> names;
};

constexpr NodeLayout kListNode = {2 * kWord, {"std::_List_node<{} >"}};
constexpr NodeLayout kForwardNode = {kWord, {"std::_Fwd_list_node<{} >"}};
constexpr NodeLayout kTreeNode = {4 * kWord, {"std::_Rb_tree_node<{} >"}};
constexpr NodeLayout kHashNode = {
    kWord, {"std::__detail::_Hash_node<{}, false>", "std::__detail::_Hash_node<{}, true>"}};

uint64_t align_up(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/// What the nodes of a linked container hold, and where.
class Payload {
 public:
  /// Offsets come from the types of the nodes where those are described, and else from alignment.
  Payload(const Object& object, bool is_map, const NodeLayout& layout)
      : key_(is_map ? object.argument(0) : nullptr), value_(object.argument(is_map ? 1 : 0)) {
    std::string stored = type_name(value_);
    uint64_t alignment = alignment_of(value_);
    if (is_map) {
      stored = strfmt("std::pair<{} const, {} >", type_name(key_), stored);
      value_offset_ = described_offset(object.program, stored, "second")
                          .value_or(align_up(stride_of(key_), alignment));
      alignment = std::max(alignment, alignment_of(key_));
    }
    offset_ = align_up(layout.header, alignment);
    for (const std::string_view node : layout.names) {
      if (node.empty()) continue;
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

Container associative(const Object& object, const Payload& payload, uint64_t size) {
  return {.kind = object.name.ends_with("map") ? Kind::Map : Kind::Numbered,
          .summary = strfmt("{} {}", object.name, count_of_elements(size)),
          .element = payload.element(),
          .size = size};
}

Container node_iterator(const Object& object, const NodeLayout& layout, std::string_view field) {
  const Value target = Payload(object, false, layout).in(object.number({field})).value;
  return listed({.kind = Kind::Iterator, .element = target.type()}, {target});
}

}  // namespace

Container open_list(const Object& object) {
  const Payload payload(object, false, kListNode);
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
  const Payload payload(object, false, kForwardNode);
  const uint64_t first = object.number({"_M_impl", "_M_head", "_M_next"});
  return {.kind = Kind::Numbered,
          .summary = (first == 0 ? "empty " : "") + std::string(object.name),
          .element = payload.element(),
          .next = walk_chain(object.program, payload, first, 0)};
}

Container open_hash_table(const Object& object) {
  const Payload payload(object, object.name.ends_with("map"), kHashNode);
  Container table = associative(object, payload, object.number({"_M_h", "_M_element_count"}));
  table.next =
      walk_chain(object.program, payload, object.number({"_M_h", "_M_before_begin", "_M_nxt"}), 0);
  return table;
}

Container open_tree(const Object& object) {
  constexpr uint64_t kLeft = 2 * kWord, kRight = 3 * kWord;
  constexpr size_t kMaxHeight = 128;  // Of a red-black tree that fills the address space.
  const Payload payload(object, object.name.ends_with("map"), kTreeNode);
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

Container open_list_iterator(const Object& object) {
  return node_iterator(object, kListNode, "_M_node");
}

Container open_hash_iterator(const Object& object) {
  return node_iterator(object, kHashNode, "_M_cur");
}

Container open_tree_iterator(const Object& object) {
  return node_iterator(object, kTreeNode, "_M_node");
}

}  // namespace wavestep::values::library
