#include "values/children.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "support/error.h"
#include "values/members.h"
#include "values/text.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

/// Of a linked container. Reaching an entry takes reading all those before it.
constexpr uint64_t kMostLinkedEntries = 100000;
/// Of one record, anonymous members included. Only corrupt types have more.
constexpr size_t kMostFields = 65536;

/// Whether `.`, `->` or `[]` can follow without parentheses.
bool binds_tightly(std::string_view expression) {
  int depth = 0;
  char previous = 0;
  for (size_t i = 0; i < expression.size(); previous = expression[i++]) {
    const char c = expression[i];
    const bool is_word = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
    const bool is_arrow = expression.substr(i).starts_with("->") || (previous == '-' && c == '>');
    if (depth == 0 && previous == ')' && (is_word || c == '(')) return false;  // A cast.
    if (c == '"' || c == '\'') return false;
    if (c == '(' || c == '[') {
      ++depth;
    } else if (c == ')' || c == ']') {
      --depth;
    } else if (depth == 0 && !is_word && !is_arrow && c != '.' && c != ':') {
      return false;
    }
  }
  return true;
}

/// `before OPERAND after`, or nothing if the operand has no expression.
std::string around(std::string_view before, std::string_view operand, std::string_view after) {
  if (operand.empty()) return {};
  return binds_tightly(operand) ? strfmt("{}{}{}", before, operand, after)
                                : strfmt("{}({}){}", before, operand, after);
}

bool is_empty_base(const symbols::BaseClass& base) {
  const symbols::TypeBody& body = base.type->stripped()->body();
  return body.is_complete && body.members.empty() && body.bases.empty();
}

}  // namespace

std::string path_by_address(const Value& value) {
  if (!value.address() || value.address()->space != AddressSpace::Global) return {};
  return strfmt("*({}) {:#x}", type_name(value.type(), "*"), value.address()->offset);
}

Children::Children(const Value& value, std::string path, Context& context,
                   const PrintOptions& options)
    : program_(context), options_(options), path_(std::move(path)) {
  try {
    open(program_.referent(value));
  } catch (const Error&) {
    named_.clear();  // The value's own text says what is wrong with it.
  }
}

void Children::open(const Value& value) {
  const Type* type = value.type()->stripped();
  if (type->kind == TypeKind::Pointer) {
    open_pointer(value);
  } else if (type->kind == TypeKind::Array) {
    element_count_ = type->count.value_or(0);
    element_at_ = [this, value, type](uint64_t index) {
      return element(index, element_at(value, type->target, index), true);
    };
  } else if (const std::optional<VectorShape> shape = vector_shape_of(type)) {
    for (uint64_t i = 0; i < shape->count; ++i) {
      const std::string name(1, "xyzw"[i]);
      named_.push_back({Child::Kind::Member, name, element_at(value, shape->element, i),
                        around("", path_, "." + name)});
    }
  } else if (is_record(type) && (options_.raw || !open_library_type(value))) {
    add_fields(value, path_, ".", 0);
  }
}

void Children::open_pointer(const Value& pointer) {
  const Type* target = pointer.type()->stripped()->target;
  if (kind_of(target) == TypeKind::Void || kind_of(target) == TypeKind::Function) return;
  Value pointee = Value::unknown(target, kUnavailable);
  try {
    pointee = program_.referent(program_.pointee(pointer));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the parts go by the type.
  }
  Program types(program_.context(), Program::Mode::TypesOnly);
  if (is_record(target) && !vector_shape_of(target) &&
      (options_.raw || !open_container(types, Value::unknown(target)))) {
    return add_fields(pointee, path_, "->", 0);
  }
  const std::string path = around("*", path_, "");
  named_.push_back({Child::Kind::Pointee, path.empty() ? "*" : path, pointee, path});
}

void Children::add_fields(const Value& record, const std::string& path, const std::string& selector,
                          unsigned depth) {
  const symbols::TypeBody& body = record.type()->stripped()->body();
  for (const symbols::BaseClass& base : body.bases) {
    if (depth > 0 || is_empty_base(base)) continue;
    const std::string name = type_name(base.type->stripped());
    if (name.starts_with("std::__pair_base<")) continue;
    Value part = Value::unknown(base.type, kUnavailable);
    try {
      part = base_value(program_, record, base);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a wild object has no virtual bases.
    }
    named_.push_back({Child::Kind::Base, escape_controls(name), part,
                      around(strfmt("({}) {}", name, selector == "." ? "" : "*"), path, ""),
                      base.access});
  }
  for (const symbols::Member& member : body.members) {
    if (member.is_artificial || (member.is_static && !options_.static_members)) continue;
    if (named_.size() >= kMostFields) return;
    const Value part = member_value(program_, record, member);
    if (!member.name.empty()) {
      named_.push_back({Child::Kind::Member, escape_controls(member.name), part,
                        around("", path, selector + member.name), member.access});
    } else if (depth < kMaxTypeDepth && member.type->stripped() != record.type()->stripped()) {
      add_fields(part, path, selector, depth + 1);
    }
  }
}

bool Children::open_library_type(const Value& value) {
  using Kind = Container::Kind;
  try {
    std::optional<Container> opened = open_container(program_, value);
    if (!opened) return false;
    container_ = *std::move(opened);
    const auto add_held = [this](std::string name, std::string_view before,
                                 std::string_view after) {
      if (container_.size.value_or(0) == 0) return;
      named_.push_back(
          {Child::Kind::Pointee, std::move(name), container_.at(0), around(before, path_, after)});
    };
    switch (container_.kind) {
      case Kind::Text: break;
      case Kind::Pointer: add_held("get()", "", ".get()"); break;
      case Kind::Optional: add_held("value()", "", ".value()"); break;
      case Kind::Atomic: add_held("load()", "", ".load()"); break;
      case Kind::Iterator: add_held("operator*()", "*", ""); break;
      default: open_elements();
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

void Children::open_elements() {
  using Kind = Container::Kind;
  if (container_.at) {
    element_count_ = *container_.size;
    const bool has_subscript = container_.kind == Kind::Sequence || container_.kind == Kind::Array;
    element_at_ = [this, has_subscript](uint64_t index) {
      return element(index, container_.at(index), has_subscript);
    };
    return;
  }
  while (!container_.size && walked_.size() < kMostLinkedEntries) {
    std::optional<Container::Entry> entry = container_.next();
    if (!entry) break;
    walked_.push_back(*std::move(entry));
  }
  element_count_ = std::min(container_.size.value_or(walked_.size()), kMostLinkedEntries);
  element_at_ = [this](uint64_t index) {
    const Container::Entry entry = entry_at(index);
    Child child = element(index, entry.value, false);
    if (entry.key) {
      child.name =
          "[" + format_value(*entry.key, program_.context(), options_, Style::Listing) + "]";
    }
    return child;
  };
}

Container::Entry Children::entry_at(uint64_t index) {
  while (walked_.size() <= index) {
    std::optional<Container::Entry> entry = container_.next();
    if (!entry) fail("The container has fewer elements than it claims.");
    walked_.push_back(*std::move(entry));
  }
  return walked_[index];
}

Child Children::element(uint64_t index, const Value& value, bool has_subscript) const {
  const std::string name = strfmt("[{}]", index);
  return {Child::Kind::Element, name, value,
          has_subscript ? around("", path_, name) : path_by_address(value)};
}

std::vector<Child> Children::page(uint64_t first, uint64_t most) {
  std::vector<Child> children;
  for (uint64_t index = first; index < count() && index - first < most; ++index) {
    children.push_back(are_indexed() ? element_at_(index) : named_[index]);
  }
  return children;
}

}  // namespace wavestep::values
