#pragma once

#include <cstdint>
#include <exception>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "values/library/container.h"

// How each type of libstdc++ is laid out. An object's own fields are found by name, because an
// allocator or comparator may come before them. Nodes on the heap are read by the offsets that the
// library's ABI fixes, because compilers often leave their types out.

namespace wavestep::values::library {

using Kind = Container::Kind;
using Entry = Container::Entry;

inline constexpr uint64_t kWord = sizeof(uint64_t);

/// The object is not what its name promises; it is then shown as a plain struct.
struct UnknownLayout : std::exception {};

/// One library object being opened.
struct Object {
  Program& program;
  const Value& value;
  std::string_view name;  ///< Without template arguments.

  Value field(std::initializer_list<std::string_view> path) const;
  uint64_t number(std::initializer_list<std::string_view> path) const;
  /// A template argument.
  const Type* argument(size_t index) const;
  /// Throws unless the fields are `sane`.
  void require(bool sane) const;
};

/// The size of something that is stored, so never zero.
uint64_t stride_of(const Type* element);
/// "with 2 elements"
std::string count_of_elements(uint64_t count);
/// `container`, which has a size, with the elements that `at` gives.
Container indexed(Container container, std::function<Value(uint64_t)> at);
Container listed(Container container, std::vector<Value> values);

// sequences.cpp
Container open_vector(const Object& object);
Container open_array(const Object& object);
Container open_span(const Object& object);
Container open_initializer_list(const Object& object);
Container open_adaptor(const Object& object);
Container open_deque(const Object& object);
Container open_string(const Object& object);
Container open_string_view(const Object& object);

// nodes.cpp
Container open_list(const Object& object);
Container open_forward_list(const Object& object);
Container open_hash_table(const Object& object);
Container open_tree(const Object& object);
Container open_list_iterator(const Object& object);
Container open_hash_iterator(const Object& object);
Container open_tree_iterator(const Object& object);

// holders.cpp
Container open_tuple(const Object& object);
Container open_optional(const Object& object);
Container open_variant(const Object& object);
Container open_unique_pointer(const Object& object);
Container open_shared_pointer(const Object& object);
Container open_atomic(const Object& object);
Container open_vector_iterator(const Object& object);
Container open_deque_iterator(const Object& object);

}  // namespace wavestep::values::library
