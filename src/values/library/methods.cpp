#include <algorithm>

#include "support/error.h"
#include "values/conversions.h"
#include "values/library/container.h"
#include "values/operators.h"
#include "values/text.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

using Kind = Container::Kind;
using Result = std::optional<Value>;

constexpr uint64_t kMaxSearched = 1'000'000;

struct Call {
  Program& program;
  const Value& object;
  Container& container;
  std::span<const Value> arguments;

  bool is(Kind kind) const { return container.kind == kind; }
  bool is_collection() const {
    return is(Kind::Sequence) || is(Kind::Numbered) || is(Kind::Map) || is(Kind::Text) ||
           is(Kind::Array);
  }
  /// Stands for an element when only its type matters.
  Value model() const { return Value::at(container.element, Address{}); }
};

/// Keys are compared here and not by the container's own comparator, so every entry is visited.
bool are_equal(Program& program, const Value& key, const Value& wanted) {
  if (is_scalar(key.type())) {
    return program.truth(
        apply(program, Operator::Equal, key, convert(program, wanted, key.type())));
  }
  const std::optional<Container> text = open_container(program, key);
  if (!text || text->kind != Kind::Text)
    fail("Only numbers, pointers and strings can be looked up.");
  return read_text(program, key) == read_text(program, wanted);
}

/// Gives `visit` each entry until it answers false.
template <class Visit>
void search(const Call& call, Visit visit) {
  for (uint64_t visited = 0; visited < kMaxSearched; ++visited) {
    const std::optional<Container::Entry> entry = call.container.next();
    if (!entry || !visit(*entry)) return;
  }
  fail("Gave up after {} elements.", kMaxSearched);
}

Value element_by_key(const Call& call) {
  Result found;
  search(call, [&](const Container::Entry& entry) {
    if (are_equal(call.program, *entry.key, call.arguments[0])) found = entry.value;
    return !found;
  });
  if (!found) fail("The map has no such key.");
  return *found;
}

Value element_by_index(const Call& call, int64_t index) {
  if (call.program.types_only()) return call.model();
  const auto position = static_cast<uint64_t>(index);
  if (position >= call.container.size.value_or(kUnlimited)) {
    fail("Index {} is out of range: the size is {}.", index, call.container.size.value_or(0));
  }
  if (call.container.at) return call.container.at(position);
  Result found;
  search(call, [&, passed = uint64_t{0}](const Container::Entry& entry) mutable {
    if (passed++ == position) found = entry.value;
    return !found;
  });
  if (!found) fail("Index {} is out of range.", index);
  return *found;
}

Result subscript(const Call& call) {
  if (call.is(Kind::Map)) return call.program.types_only() ? call.model() : element_by_key(call);
  if (!call.is_collection() && !call.is(Kind::Pointer) && !call.is(Kind::Iterator)) return {};
  const int64_t index = call.program.integer(call.arguments[0]);
  if (call.is_collection()) return element_by_index(call, index);
  if (!call.container.data) return {};
  return Value::at(call.container.element,
                   *call.container.data + index * size_of(call.container.element));
}

Result count(const Call& call) {
  if (!call.is(Kind::Map) && !call.is(Kind::Numbered)) return {};
  if (call.program.types_only()) return size_value(1);
  uint64_t matches = 0;
  search(call, [&](const Container::Entry& entry) {
    matches += are_equal(call.program, entry.key.value_or(entry.value), call.arguments[0]) ? 1 : 0;
    return true;
  });
  return size_value(matches);
}

Result contains(const Call& call) {
  const Result matches = count(call);
  return matches ? Result(boolean(call.program.truth(*matches))) : matches;
}

Result as_size(std::optional<uint64_t> number) {
  return number ? Result(size_value(*number)) : std::nullopt;
}

Result size(const Call& call) {
  return call.is_collection() ? as_size(call.container.size) : Result();
}
Result capacity(const Call& call) { return as_size(call.container.capacity); }
Result use_count(const Call& call) { return as_size(call.container.use_count); }

Result empty(const Call& call) {
  if (!call.is_collection()) return {};
  return boolean(call.container.size ? call.container.size == 0 : !call.container.next());
}

Result front(const Call& call) {
  return call.is_collection() && !call.is(Kind::Map) ? element_by_index(call, 0) : Result();
}

Result back(const Call& call) {
  if (!call.is_collection() || call.is(Kind::Map) || !call.container.size) return {};
  return element_by_index(call, static_cast<int64_t>(*call.container.size - 1));
}

Result top(const Call& call) {
  const std::string& name = call.object.type()->stripped()->name;
  if (name.starts_with("std::stack<")) return back(call);
  return name.starts_with("std::priority_queue<") ? front(call) : Result();
}

Result data(const Call& call) {
  if (!call.container.data) return {};
  return call.program.pointer_to(call.container.element, *call.container.data);
}

Result contents(const Call& call) {
  if (call.is_collection() || call.is(Kind::Tuple) || call.is(Kind::Variant)) return {};
  if (call.program.types_only()) return call.model();
  if (call.is(Kind::Pointer)) return Value::at(call.container.element, *call.container.data);
  if (call.container.size == 0) fail("The std::optional has no value.");
  return call.container.at(0);
}

Result arrow(const Call& call) {
  const Result target = contents(call);
  return target ? Result(call.program.address_of(*target)) : target;
}

Result has_value(const Call& call) {
  if (call.is(Kind::Pointer)) return boolean(call.container.data->offset != 0);
  return call.is(Kind::Optional) ? boolean(call.container.size != 0) : Result();
}

Result equals(const Call& call) {
  if (!call.is(Kind::Text) && !call.is(Kind::Pointer)) return {};
  if (call.program.types_only()) return boolean(true);
  if (call.is(Kind::Text)) return boolean(are_equal(call.program, call.object, call.arguments[0]));
  const Value& other = call.arguments[0];
  return apply(call.program, Operator::Equal, *data(call),
               call_library_method(call.program, other, "get", {}).value_or(other));
}

Result differs(const Call& call) {
  const Result equal = equals(call);
  return equal ? Result(boolean(!call.program.truth(*equal))) : equal;
}

struct Method {
  std::string_view name;
  size_t arity;
  Result (*compute)(const Call&);
};

constexpr Method kMethods[] = {
    {"operator[]", 1, subscript},
    {"at", 1, subscript},
    {"count", 1, count},
    {"contains", 1, contains},
    {"size", 0, size},
    {"length", 0, size},
    {"capacity", 0, capacity},
    {"use_count", 0, use_count},
    {"empty", 0, empty},
    {"front", 0, front},
    {"back", 0, back},
    {"top", 0, top},
    {"data", 0, data},
    {"c_str", 0, data},
    {"get", 0, data},
    {"operator*", 0, contents},
    {"value", 0, contents},
    {"load", 0, contents},
    {"operator->", 0, arrow},
    {"has_value", 0, has_value},
    {"operator bool", 0, has_value},
    {"operator==", 1, equals},
    {"operator!=", 1, differs},
};

}  // namespace

std::optional<Value> call_library_method(Program& program, const Value& object,
                                         std::string_view name, std::span<const Value> arguments) {
  const auto* method = std::ranges::find(kMethods, name, &Method::name);
  if (method == std::end(kMethods) || method->arity != arguments.size()) return std::nullopt;
  std::optional<Container> container = open_container(program, object);
  if (!container) return std::nullopt;
  return method->compute({program, object, *container, arguments});
}

}  // namespace wavestep::values
