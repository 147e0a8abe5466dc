#include "values/printer.h"

#include <algorithm>

#include "support/error.h"
#include "support/scope_exit.h"
#include "values/members.h"
#include "values/scalar_format.h"
#include "values/text.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

using Kind = Container::Kind;

constexpr uint64_t kWindowBytes = 65536;
constexpr uint64_t kUsualParts = 65536, kMostParts = 1 << 20;
constexpr int64_t kComparedBytes = 1 << 25;
constexpr size_t kMostText = 1 << 25;

std::string describe(const symbols::Gap& gap) {
  return gap.fault ? describe_fault(*gap.fault) : "<" + gap.reason + ">";
}

/// The gap that covers all of a value, if there is one.
std::optional<symbols::Gap> whole_gap(const Value& value, Context& context) {
  const uint64_t size = std::min(size_of(value.type()), kWindowBytes);
  const Value head = size == size_of(value.type())
                         ? value
                         : value.as(context.types().array_of(builtin_type(Builtin::Char), size));
  const std::vector<symbols::Gap> gaps = head.read(context).gaps;
  uint64_t missing = 0;
  for (const symbols::Gap& gap : gaps) missing += gap.bit_size;
  if (gaps.empty() || missing < size * 8) return std::nullopt;
  return gaps.front();
}

/// The elements of an array, read many at a time.
class ElementWindow {
 public:
  ElementWindow(const Value& array, Context& context)
      : array_(array),
        context_(context),
        element_(array.type()->stripped()->target),
        per_window_(size_of(element_) == 0 ? 0 : kWindowBytes / size_of(element_)) {}

  /// If not, an element is too large to be read whole, and stays lazy.
  bool gives_snapshots() const { return per_window_ != 0; }

  Value at(uint64_t index) {
    if (!gives_snapshots()) return element_at(array_, element_, index);
    const uint64_t first = index - index % per_window_;
    if (first != first_) {
      const uint64_t count = std::min(per_window_, *array_.type()->stripped()->count - first);
      window_ = element_at(array_, element_, first)
                    .as(context_.types().array_of(element_, count))
                    .snapshot(context_);
      first_ = first;
    }
    return element_at(window_, element_, index - first);
  }

 private:
  const Value& array_;
  Context& context_;
  const Type* element_;
  uint64_t per_window_;
  std::optional<uint64_t> first_;
  Value window_;
};

/// std::pair has an empty base that only controls which constructors it has.
bool is_hidden(const symbols::BaseClass& base) {
  return base.type->name.starts_with("std::__pair_base<");
}

bool is_plain_string_pointer(const Type* type) {
  const auto unqualified = [](const Type* t) {
    while (t->is_qualifier()) t = t->target;
    return t;
  };
  type = unqualified(type);
  constexpr std::string_view kPlain[] = {"char", "wchar_t", "char16_t", "char32_t"};
  return type->kind == TypeKind::Pointer &&
         std::ranges::count(kPlain, unqualified(type->target)->name) != 0;
}

}  // namespace

std::string format_value(const Value& value, Context& context, const PrintOptions& options,
                         Style style) {
  return escape_controls(Printer(context, options, style).print(value), "\n");
}

Printer::Printer(Context& context, const PrintOptions& options, Style style)
    : program_(context),
      context_(context),
      options_(options),
      style_(style),
      parts_left_(static_cast<int64_t>(std::clamp(options.elements, kUsualParts, kMostParts))),
      bytes_left_to_compare_(kComparedBytes) {
  options_.max_depth = std::min<uint64_t>(options_.max_depth, kMaxTypeDepth);
}

std::string Printer::print(const Value& value) {
  const TypeKind kind = kind_of(value.type());
  if (style_ != Style::Result || kind == TypeKind::Function) {
    part(value, {});
  } else if (const std::optional<symbols::Gap> gap = whole_gap(value, context_)) {
    if (gap->fault) fail_to_access(*gap->fault);
    part(value, {});
  } else {
    if (is_scalar(value.type()) && value.address()) value.bytes(context_);
    const Value shown = options_.object ? with_dynamic_type(value) : value;
    type_prefix(shown);
    part(shown, {});
  }
  return std::move(out_);
}

Value Printer::with_dynamic_type(const Value& value) {
  const bool is_indirect = is_pointer(value.type()) || value.type()->stripped()->is_reference();
  std::optional<Value> whole;
  try {
    whole = complete_object(program_, is_indirect ? program_.pointee(value) : value);
  } catch (const Error&) {
    return value;  // A wild pointer has only its declared type.
  }
  if (!whole) return value;
  if (is_pointer(value.type())) return program_.address_of(*whole);
  if (is_indirect) {
    return program_.address_of(*whole).as(
        program_.types().derive(TypeKind::Reference, whole->type()));
  }
  out_ += "(" + type_name(whole->type()) + ") ";
  return *whole;
}

void Printer::type_prefix(const Value& value) {
  const Type* type = value.type()->stripped();
  const bool has_letter = options_.format != 0 && options_.format != 's';
  bool is_shown = false;
  if (type->kind == TypeKind::Pointer) {
    is_shown = !has_letter && type->name.empty() && !is_plain_string_pointer(value.type());
  } else if (type->kind == TypeKind::MemberPointer) {
    is_shown = !has_letter && kind_of(type->target) == TypeKind::Function;
  } else {
    is_shown = type->is_reference() && !is_shown_as_container(type->target);
  }
  if (is_shown) out_ += "(" + type_name(value.type()) + ") ";
}

bool Printer::is_shown_as_container(const Type* type) {
  Program types(context_, Program::Mode::TypesOnly);
  return !options_.raw && open_container(types, Value::unknown(type));
}

void Printer::part(const Value& value, Depth depth) {
  if (--parts_left_ < 0 || out_.size() > kMostText) {
    parts_left_ = 0;
    out_ += "...";
    return;
  }
  try {
    dispatch(value, depth);
  } catch (const Error& error) {
    out_ += strfmt("<error: {}>", error.what());
  }
}

void Printer::dispatch(const Value& value, Depth depth) {
  const Type* type = value.type()->stripped();
  if (is_scalar(type)) return scalar(value);
  if (type->is_reference()) return reference(value, depth);
  switch (type->kind) {
    case TypeKind::Void: out_ += "void"; return;
    case TypeKind::Error:
      out_ += type->name.starts_with('<') ? type->name : "<error: " + type->name + ">";
      return;
    case TypeKind::Function: return function(value);
    case TypeKind::Complex:
      scalar(value.as(type->target));
      out_ += " + ";
      scalar(element_at(value, type->target, 1));
      out_ += 'i';
      return;
    default: break;
  }

  Value object = program_.referent(value);
  if (style_ == Style::Argument && !is_shown_as_container(object.type())) {
    out_ += "...";
    return;
  }
  if (size_of(object.type()) <= kWindowBytes) object = object.snapshot(context_);
  if (const std::optional<symbols::Gap> gap = whole_gap(object, context_)) {
    out_ += describe(*gap);
  } else if (type->kind == TypeKind::Array) {
    array(object, depth);
  } else if (options_.raw || !container(object, depth)) {
    record(object, depth);
  }
}

bool Printer::elided(Depth depth) {
  const bool is_too_deep = depth.level >= options_.max_depth || depth.indent > 2 * kMaxTypeDepth;
  if (!is_too_deep && style_ != Style::Argument) return false;
  out_ += "{...}";
  return true;
}

void Printer::new_line(unsigned indent) {
  if (options_.pretty) out_.append("\n").append(2 * size_t{indent}, ' ');
}

void Printer::scalar(const Value& value) {
  const symbols::Contents contents = value.read(context_);
  out_ += contents.gaps.empty() ? format_scalar(program_, value.type(), contents.bytes, options_)
                                : describe(contents.gaps.front());
}

void Printer::reference(const Value& value, Depth depth) {
  const Type* target = value.type()->stripped()->target;
  const bool is_brief = style_ == Style::Argument && !is_scalar(target);
  const std::vector<symbols::Gap> gaps = value.read(context_).gaps;
  if (!gaps.empty() && gaps.front().reason != symbols::kSyntheticPointer) {
    out_ += describe(gaps.front());
    return;
  }
  if (options_.address && !is_brief && !is_shown_as_container(target)) {
    out_ += "@" + (gaps.empty() ? to_string(program_.target_of(value)) : describe(gaps.front()));
    // A member is not followed: it often leads back to the object that holds it.
    if (depth.indent > 0 && gaps.empty()) return;
    out_ += ": ";
  }
  if (target->stripped()->is_reference()) fail("a reference to a reference");
  part(program_.pointee(value), depth);
}

void Printer::function(const Value& value) {
  if (!value.address()) {
    scalar(value.as(builtin_type(Builtin::Char)));
  } else if (options_.format != 0 && options_.format != 's') {
    scalar(program_.address_of(value));
  } else {
    out_ += strfmt("{{{}}} {}", type_name(value.type()),
                   format_pointer(context_, *value.address(), options_));
  }
}

void Printer::record(const Value& value, Depth depth) {
  if (!value.type()->stripped()->body().is_complete) {
    out_ += "<incomplete type>";
  } else if (kind_of(value.type()) == TypeKind::Union && depth.indent > 0 && !options_.unions) {
    out_ += "{...}";
  } else if (vector_shape_of(value.type())) {
    if (!elided(depth)) components(value, depth);
  } else {
    std::set<std::string> virtual_bases;
    record_body(value, depth, virtual_bases);
  }
}

void Printer::components(const Value& value, Depth depth) {
  const VectorShape shape = *vector_shape_of(value.type());
  out_ += '{';
  for (uint64_t i = 0; i < shape.count; ++i) {
    if (i > 0) out_ += options_.pretty ? "," : ", ";
    new_line(depth.indent + 1);
    out_ += strfmt("{} = ", "xyzw"[i]);
    part(element_at(value, shape.element, i), depth.deeper());
  }
  new_line(depth.indent);
  out_ += '}';
}

void Printer::record_body(const Value& value, Depth depth, std::set<std::string>& virtual_bases) {
  if (elided(depth)) return;
  const Type* type = value.type()->stripped();
  out_ += '{';

  bases(value, depth, virtual_bases);

  if (type->body().members.empty()) {
    out_ += "<No data fields>}";
    return;
  }
  bool is_first = true;
  for (const symbols::Member& field : type->body().members) {
    if (field.is_static && !options_.static_members) continue;
    if (!is_first) out_ += options_.pretty ? "," : ", ";
    if (is_first && options_.pretty && !std::ranges::all_of(type->body().bases, is_hidden)) {
      new_line(depth.indent + 1);
      out_ += "members of " + type_name(type) + ":";
    }
    is_first = false;
    new_line(depth.indent + 1);
    member(value, field, depth);
    if (parts_left_ <= 0) break;
  }
  new_line(depth.indent);
  out_ += '}';
}

void Printer::bases(const Value& value, Depth depth, std::set<std::string>& virtual_bases) {
  for (const symbols::BaseClass& base : value.type()->stripped()->body().bases) {
    const std::string name = type_name(base.type->stripped());
    if (base.is_virtual && !virtual_bases.insert(name).second) continue;
    if (is_hidden(base)) continue;
    if (--parts_left_ < 0) break;
    new_line(depth.indent + 1);
    out_ += "<" + name + "> = ";
    try {
      const Value inner = program_.referent(base_value(program_, value, base));
      if (is_shown_as_container(inner.type()) || !inner.type()->stripped()->body().is_complete) {
        part(inner, depth.deeper());
      } else {
        record_body(inner, depth.deeper(), virtual_bases);
      }
    } catch (const Error& error) {
      out_ += strfmt("<error: {}>", error.what());
    }
    out_ += ", ";
  }
}

void Printer::member(const Value& object, const symbols::Member& member, Depth depth) {
  if (member.name.empty()) {
    return part(member_value(program_, object, member), {depth.indent + 1, depth.level});
  }
  out_ += (member.is_static ? "static " : "") + member.name + " = ";
  if (std::ranges::count(open_statics_, &member) != 0) {
    out_ += "<same as static member of an already seen type>";
    return;
  }
  if (member.is_static) open_statics_.push_back(&member);
  const ScopeExit close([&] {
    if (member.is_static) open_statics_.pop_back();
  });
  part(member_value(program_, object, member), depth.deeper());
}

void Printer::array(const Value& value, Depth depth) {
  const Type* type = value.type()->stripped();
  if (type->count.value_or(0) == 0) {
    // The length is unknown, so all that can be shown is where it starts.
    if (value.address() || !type->count) return scalar(program_.decayed(value));
    out_ += "{}";
    return;
  }
  const bool is_text = is_character(type->target) && !type->is_vector &&
                       (options_.format == 0 || options_.format == 's');
  if (!(is_text && string(value)) && !elided(depth)) elements(value, depth);
}

/// False if some characters are unknown, which only a list of elements can show.
bool Printer::string(const Value& value) {
  const Type* type = value.type()->stripped();
  const uint64_t width = type->target->size();
  const uint64_t most = std::clamp(options_.elements, kWindowBytes, kMaxValueSize / width);
  const uint64_t count = std::min(*type->count, most);
  const symbols::Contents contents =
      value.as(program_.types().array_of(type->target, count)).read(context_);
  Text text{.units = units_of(contents.bytes, width), .goes_on = count < *type->count};
  if (!contents.gaps.empty()) {
    const symbols::Gap& gap = contents.gaps.front();
    if (!gap.fault) return false;
    text.units.resize(gap.bit_offset / 8 / width);
    if (text.units.size() < options_.elements) text = {text.units, false, gap.fault};
  }
  if (const size_t end = text.units.find(U'\0'); options_.null_stop && end != text.units.npos) {
    text = {text.units.substr(0, end)};
  } else if (!text.goes_on && !text.fault && text.units.ends_with(U'\0')) {
    text.units.pop_back();
  }
  out_ += quote_string(text, type->target, options_);
  return true;
}

void Printer::elements(const Value& value, Depth depth) {
  const Type* type = value.type()->stripped();
  const uint64_t count = *type->count;
  const auto cost = static_cast<int64_t>(std::max<uint64_t>(size_of(type->target), 32));
  ElementWindow window(value, context_);
  out_ += '{';
  uint64_t index = 0;
  for (uint64_t shown = 0; index < count && shown < options_.elements && parts_left_ > 0;) {
    if (index > 0) out_ += ", ";
    if (options_.array_indexes) out_ += strfmt("[{}] = ", index);
    const Value element = window.at(index);
    uint64_t run = 1;
    while (window.gives_snapshots() && options_.repeats < count && index + run < count &&
           (bytes_left_to_compare_ -= cost) > 0 &&
           window.at(index + run).has_same_contents(element)) {
      ++run;
    }
    part(element, depth.deeper());
    const bool is_folded = run > options_.repeats;
    if (is_folded) out_ += strfmt(" <repeats {} times>", run);
    index += is_folded ? run : 1;
    shown += is_folded ? options_.repeats : 1;
    // What follows unreadable memory is unreadable too, and an unfinished run would look short.
    const std::optional<symbols::Gap> gap = whole_gap(element, context_);
    if ((gap && gap->fault) || (is_folded && bytes_left_to_compare_ <= 0)) break;
  }
  out_ += index < count ? "...}" : "}";
}

bool Printer::container(const Value& value, Depth depth) {
  std::optional<Container> contents;
  try {
    contents = open_container(program_, value);
  } catch (const Error&) {
    // What is left of a container that is partly optimised out shows best as its members.
    if (value.read(context_).gaps.empty()) throw;
  }
  if (!contents) return false;

  if (contents->kind == Kind::Array) {
    if (!elided(depth))
      array(value.as(context_.types().array_of(contents->element, *contents->size)), depth);
  } else if (contents->kind == Kind::Text) {
    const Text text = read_units(context_, *contents->data, contents->element->size(),
                                 std::max(options_.elements, uint64_t{1}), contents->size);
    out_ += quote_string(text, contents->element, options_);
  } else if (contents->kind == Kind::Iterator) {
    if (!elided(depth)) part(contents->at(0), depth.deeper());
  } else if (contents->kind == Kind::Atomic) {
    out_ += contents->summary + " = { ";
    if (!elided(depth)) part(contents->at(0), depth.deeper());
    out_ += " }";
  } else {
    out_ += contents->summary;
    entries(*contents, depth);
  }
  return true;
}

void Printer::entries(Container& container, Depth depth) {
  const bool is_sequence = container.kind == Kind::Sequence || container.kind == Kind::Variant;
  // GDB counts a key and its value as two elements.
  const uint64_t limit = container.kind == Kind::Map ? std::max<uint64_t>(options_.elements / 2, 1)
                                                     : options_.elements;
  uint64_t index = 0;
  try {
    for (; const std::optional<Container::Entry> entry = container.next(); ++index) {
      if (index == 0) {
        out_ += " = ";
        if (elided(depth)) return;
        out_ += '{';
      } else if (index >= limit || parts_left_ <= 0) {
        out_ += "...";
        break;
      } else {
        out_ += options_.pretty && !is_sequence ? "," : ", ";
      }
      if (!is_sequence) new_line(depth.indent + 1);
      entry_label(container, *entry, index, depth);
      const std::optional<symbols::Gap> gap = whole_gap(entry->value, context_);
      if (gap && gap->fault && is_sequence) {
        out_ += describe(*gap) + (++index < container.size ? "..." : "");
        break;
      }
      part(entry->value, depth.deeper());
    }
  } catch (const Error& error) {
    out_ += strfmt("{}<error: {}>", index++ == 0 ? " = {" : ", ", error.what());
  }
  if (index == 0) return;
  if (!is_sequence) new_line(depth.indent);
  out_ += '}';
}

void Printer::entry_label(const Container& container, const Container::Entry& entry, uint64_t index,
                          Depth depth) {
  switch (container.kind) {
    case Kind::Map:
      out_ += '[';
      part(*entry.key, depth.deeper());
      out_ += "] = ";
      break;
    case Kind::Pointer: out_ += "get() = "; break;
    case Kind::Optional: out_ += "[contained value] = "; break;
    case Kind::Tuple: out_ += strfmt("[{}] = ", index + 1); break;
    default:
      if (container.kind == Kind::Numbered || options_.array_indexes)
        out_ += strfmt("[{}] = ", index);
  }
}

}  // namespace wavestep::values
