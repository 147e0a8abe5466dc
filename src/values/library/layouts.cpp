#include "values/library/layouts.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "values/expression.h"
#include "values/members.h"
#include "values/spelling.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace library {
namespace {

struct Layout {
  std::string_view name;
  Container (*open)(const Object&);
};

constexpr Layout kLayouts[] = {
    {"std::vector", open_vector},
    {"std::array", open_array},
    {"std::span", open_span},
    {"std::initializer_list", open_initializer_list},
    {"std::deque", open_deque},
    {"std::stack", open_adaptor},
    {"std::queue", open_adaptor},
    {"std::priority_queue", open_adaptor},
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
    {"std::variant", open_variant},
    {"__gnu_cxx::__normal_iterator", open_vector_iterator},
    {"std::_Deque_iterator", open_deque_iterator},
    {"std::_List_iterator", open_list_iterator},
    {"std::_List_const_iterator", open_list_iterator},
    {"std::_Rb_tree_iterator", open_tree_iterator},
    {"std::_Rb_tree_const_iterator", open_tree_iterator},
    {"std::__detail::_Node_iterator", open_hash_iterator},
    {"std::__detail::_Node_const_iterator", open_hash_iterator},
};

}  // namespace

Value Object::field(std::initializer_list<std::string_view> path) const {
  Value part = value;
  for (const std::string_view step : path) {
    std::optional<Value> member = find_member(program, part, step);
    if (!member) throw UnknownLayout();
    part = *std::move(member);
  }
  return part;
}

uint64_t Object::number(std::initializer_list<std::string_view> path) const {
  return program.integer(field(path));
}

const Type* Object::argument(size_t index) const {
  const Type* record = value.type()->stripped();
  const auto& arguments = record->body().template_arguments;
  const Type* type = index < arguments.size() ? arguments[index].type : nullptr;
  // GCC leaves the arguments of some templates out, except in their names.
  if (const TemplateName spelled(record->name);
      arguments.empty() && index < spelled.arguments.size()) {
    type = parse_type(spelled.arguments[index], program.context());
  }
  if (type == nullptr) throw UnknownLayout();
  return is_record(type) ? program.referent(Value::at(type, Address{})).type() : type;
}

void Object::require(bool sane) const {
  if (!sane && !program.types_only()) fail("{} is corrupt or not yet constructed", name);
}

uint64_t stride_of(const Type* element) {
  if (size_of(element) == 0) throw UnknownLayout();
  return size_of(element);
}

std::string count_of_elements(uint64_t count) {
  return strfmt("with {} element{}", count, count == 1 ? "" : "s");
}

Container indexed(Container container, std::function<Value(uint64_t)> at) {
  container.at = at;
  container.next = [at = std::move(at), size = *container.size,
                    index = uint64_t{0}]() mutable -> std::optional<Entry> {
    if (index == size) return std::nullopt;
    return Entry{at(index++)};
  };
  return container;
}

Container listed(Container container, std::vector<Value> values) {
  container.size = values.size();
  return indexed(std::move(container),
                 [values = std::move(values)](uint64_t index) { return values[index]; });
}

}  // namespace library

std::optional<Container> open_container(Program& program, const Value& value) {
  const Type* type = value.type()->stripped();
  const std::string_view head = std::string_view(type->name).substr(0, type->name.find('<'));
  const auto* layout = std::ranges::find(library::kLayouts, head, &library::Layout::name);
  if (layout == std::end(library::kLayouts) || !type->is_record() ||
      !TemplateName(type->name).tail.empty()) {
    return std::nullopt;
  }
  try {
    return layout->open({program, value, layout->name});
  } catch (const library::UnknownLayout&) {
    return std::nullopt;
  }
}

}  // namespace wavestep::values
