#include <algorithm>
#include <cctype>

#include "support/error.h"
#include "values/declarator.h"
#include "values/expression.h"
#include "values/members.h"
#include "values/print.h"
#include "values/spelling.h"
#include "values/text.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

using symbols::Access;
using symbols::Member;
using symbols::Method;
using symbols::TypeBody;

constexpr size_t kMostText = 1 << 20;
constexpr unsigned kOffsetColumns = 27;
constexpr unsigned kIndent = 4;

struct Flags {
  bool offsets = false;
  bool methods = true;
  bool typedefs = true;
  bool raw = false;
  bool hex = false;
};

Flags take_flags(std::string_view& argument) {
  Flags flags;
  if (!argument.starts_with('/')) return flags;
  const std::string_view letters = argument.substr(1, argument.find(' ') - 1);
  if (letters.empty()) fail("flag expected");
  argument.remove_prefix(letters.size() + 1);
  for (const char letter : letters) {
    switch (letter) {
      case 'o':
        flags = {.offsets = true,
                 .methods = false,
                 .typedefs = false,
                 .raw = flags.raw,
                 .hex = flags.hex};
        break;
      case 'm':
      case 'M': flags.methods = letter == 'M'; break;
      case 't':
      case 'T': flags.typedefs = letter == 'T'; break;
      case 'd':
      case 'x': flags.hex = letter == 'x'; break;
      case 'r': flags.raw = true; break;
      default: fail("unrecognized flag '{}'", letter);
    }
  }
  return flags;
}

std::string_view name_of(Access access) {
  return access == Access::Public ? "public" : access == Access::Private ? "private" : "protected";
}

std::string brief_name(const Type* type) { return abbreviated_name(plain_name(type)); }

std::string enum_definition(const Type* type) {
  const std::string scope = canonical_name(type->is_scoped ? type->name : scope_of(type->name));
  std::string text = type->is_scoped ? "enum class " : "enum ";
  if (!type->name.empty()) text += canonical_name(type->name) + " ";
  if (type->target != nullptr) text += ": " + type_name(type->target->stripped()) + " ";
  text += '{';
  uint64_t expected = 0;
  for (const symbols::Enumerator& enumerator : type->body().enumerators) {
    text +=
        (text.ends_with('{') ? "" : ", ") + scope + (scope.empty() ? "" : "::") + enumerator.name;
    if (static_cast<uint64_t>(enumerator.value) != expected)
      text += strfmt(" = {}", enumerator.value);
    expected = static_cast<uint64_t>(enumerator.value) + 1;
  }
  return text + '}';
}

std::string flags_definition(const Type* type) {
  std::string text = "flag " + type->name + " {\n";
  for (const Member& field : type->body().members) {
    text += strfmt("    {} @{}", type_name(field.type, field.name), field.bit_offset);
    if (field.bit_size > 1) text += strfmt("-{}", field.bit_offset + field.bit_size - 1);
    text += ";\n";
  }
  return text + '}';
}

/// The definition of one struct, class or union, as `ptype` shows it.
class Definition {
 public:
  /// `outer` is the definition that this one is a member of, `bit_offset` bits from its start.
  Definition(const Type* type, const Flags& flags, const Definition* outer = nullptr,
             uint64_t bit_offset = 0)
      : type_(type),
        body_(type->body()),
        flags_(flags),
        outer_(outer),
        level_(outer != nullptr ? outer->level_ + 1 : 0),
        start_(outer != nullptr ? outer->start_ + bit_offset : 0),
        room_(outer != nullptr ? outer->room_ - std::min(outer->room_, outer->out_.size())
                               : kMostText),
        names_([this](const Type* t) { return spell(t); },
               [this](const Type* t) { return spell(t); }),
        section_(type->kind == TypeKind::Class ? Access::Private : Access::Public) {}
  Definition(const Definition&) = delete;
  Definition& operator=(const Definition&) = delete;

  std::string text() {
    heading();
    if (!body_.is_complete) {
      line("<incomplete type>");
    } else if (body_.members.empty() && body_.methods.empty() && body_.typedefs.empty() &&
               body_.bases.empty()) {
      line("<no data fields>");
    }
    members();
    if (flags_.methods) methods();
    if (flags_.typedefs) typedefs();
    if (flags_.offsets) {
      if (type_->kind != TypeKind::Union) hole(size_of(type_) * 8, "padding");
      out_ += '\n';
      line(strfmt("/* total size (bytes): {:4} */", size_of(type_)));
    }
    const unsigned margin = flags_.offsets ? kOffsetColumns + (level_ == 0 ? 2 : 0) : 0;
    return out_ + std::string(margin + level_ * kIndent, ' ') + '}';
  }

 private:
  /// Inside a template its arguments go by the names of its parameters, and inside a class its own
  /// typedefs need no scope.
  std::string spell(const Type* type) const {
    if (flags_.raw) return plain_name(type);
    for (const Definition* scope = this; scope != nullptr; scope = scope->outer_) {
      if (type->kind == TypeKind::Typedef && scope_of(type->name) == scope->type_->name &&
          !scope->type_->name.empty()) {
        return std::string(last_component(type->name));
      }
      for (const symbols::TemplateArgument& argument : scope->body_.template_arguments) {
        if (is_named_type(argument) && !type->name.empty() && argument.type->name == type->name) {
          return argument.name;
        }
      }
    }
    return brief_name(type);
  }

  static bool is_named_type(const symbols::TemplateArgument& argument) {
    return argument.type != nullptr && !argument.value && !argument.name.empty();
  }

  void heading() {
    out_ = std::string(keyword_of(type_)) + " ";
    if (!type_->name.empty()) out_ += (flags_.raw ? plain_name(type_) : brief_name(type_)) + " ";
    std::string arguments;
    for (const symbols::TemplateArgument& argument : body_.template_arguments) {
      if (!is_named_type(argument) || flags_.raw) continue;
      arguments += strfmt("{}{} = {}", arguments.empty() ? "" : ", ", argument.name,
                          Declarator(brief_name, brief_name).declare(argument.type));
    }
    if (!arguments.empty()) out_ += "[with " + arguments + "] ";
    for (const symbols::BaseClass& base : body_.bases) {
      out_ += strfmt("{} {} {}{}", &base == body_.bases.data() ? ":" : ",", name_of(base.access),
                     base.is_virtual ? "virtual " : "", spell(base.type));
    }
    out_ += body_.bases.empty() ? "{\n" : " {\n";
  }

  void line(std::string_view text, std::string_view comment = {}) {
    out_ += strfmt("{:{}}{:{}}{}\n", comment, flags_.offsets ? kOffsetColumns : 0, "",
                   (level_ + 1) * kIndent, text);
  }

  void label(Access access) {
    if (std::exchange(section_, access) == access && !std::exchange(needs_label_, false)) return;
    needs_label_ = false;
    const unsigned margin = (flags_.offsets ? kOffsetColumns : 0) + level_ * kIndent + 2;
    out_ += strfmt("{:{}}{}:\n", "", margin, name_of(access));
  }

  /// Whether the keyword alone tells the access of everything inside.
  bool has_uniform_access() const {
    const Access usual = type_->kind == TypeKind::Class ? Access::Private : Access::Public;
    const auto is_usual = [usual](const auto& item) { return item.access == usual; };
    // The pointer to the virtual table counts as private.
    const auto is_usual_member = [usual](const Member& member) {
      return (member.is_artificial ? Access::Private : member.access) == usual;
    };
    return std::ranges::all_of(body_.members, is_usual_member) &&
           std::ranges::all_of(body_.methods, is_usual) &&
           std::ranges::all_of(body_.typedefs, is_usual);
  }

  void members() {
    needs_label_ = !has_uniform_access();
    for (const Member& member : body_.members) {
      if (member.is_artificial || out_.size() > room_) continue;
      label(member.access);
      const std::string place = flags_.offsets && !member.is_static ? offset_comment(member) : "";
      line(strfmt("{}{}{};", member.is_static ? "static " : "", declare(member),
                  member.bit_size != 0 ? strfmt(" : {}", member.bit_size) : ""),
           place);
      has_labelled_ = true;
    }
  }

  std::string declare(const Member& member) const {
    const auto innermost = [&](const Type* type) {
      if (type->kind == TypeKind::Enum && type->name.empty()) return enum_definition(type);
      const bool is_laid_out =
          flags_.offsets && !member.is_static && member.type->stripped() == type;
      const bool is_opened = is_laid_out || (type->name.empty() && level_ == 0);
      if (!type->is_record() || !is_opened || level_ > kMaxTypeDepth) return spell(type);
      return Definition(type, flags_, this, member.bit_offset).text();
    };
    return Declarator(innermost, [this](const Type* t) { return spell(t); })
        .declare(member.type, member.name);
  }

  std::string offset_comment(const Member& member) {
    const uint64_t size = size_of(member.type), bit = start_ + member.bit_offset;
    const auto number = [this](uint64_t n) {
      return flags_.hex ? strfmt("0x{:04x}", n) : strfmt("{:6}", n);
    };
    if (type_->kind == TypeKind::Union) return strfmt("/*                {} */", number(size));
    hole(member.bit_offset, "hole");
    end_ = member.bit_offset + (member.bit_size != 0 ? member.bit_size : size * 8);
    return strfmt("/* {}{}   |  {} */", number(bit / 8),
                  member.bit_size != 0 ? strfmt(":{:2}", bit % 8) : "   ", number(size));
  }

  void hole(uint64_t next, std::string_view what) {
    if (end_ == 0 || end_ >= next) return;
    const auto report = [&](uint64_t count, std::string_view unit) {
      if (count != 0) out_ += strfmt("/* XXX {:2}-{:<14} */\n", count, strfmt("{} {}", unit, what));
    };
    report((next - end_) % 8, "bit");
    report((next - end_) / 8, "byte");
  }

  /// A blank line, if anything has come before.
  void separate() {
    if (has_labelled_ && !has_uniform_access()) out_ += '\n';
  }

  void methods() {
    std::vector<const Method*> shown;
    for (const Method& method : body_.methods) {
      if (method.is_artificial) continue;
      // Overloads stay together, at the place of the first.
      const auto last = std::ranges::find(shown.rbegin(), shown.rend(), method.name, &Method::name);
      shown.insert(last == shown.rend() ? shown.end() : last.base(), &method);
    }
    if (shown.empty()) return;
    separate();
    needs_label_ = needs_label_ || has_uniform_access();
    for (const Method* method : shown) {
      label(method->access);
      line(signature(*method));
    }
    has_labelled_ = true;
  }

  std::string signature(const Method& method) const {
    const Type* type = method.type->stripped();
    if (type->kind != TypeKind::Function) return method.name + ";";
    const bool has_this = type->has_this && !type->parameters.empty();
    const std::string_view own_name = TemplateName(last_component(type_->name)).head;
    const bool has_result = !method.name.starts_with('~') &&
                            TemplateName(method.name).head != own_name &&
                            !method.name.starts_with("operator ");
    // GCC gives a destructor a parameter that says whether to destroy virtual bases.
    const size_t hidden = method.name.starts_with('~') ? type->parameters.size() : has_this;
    const Type* self = has_this ? type->parameters[0]->stripped()->target : nullptr;
    return strfmt(
        "{}{}{}{}{}{};", method.vtable_slot ? "virtual " : "", method.is_static ? "static " : "",
        has_result ? names_.declare(type->target) + " " : "", canonical_name(method.name),
        names_.parameters(type, hidden), self != nullptr && is_const(self) ? " const" : "");
  }

  void typedefs() {
    if (body_.typedefs.empty()) return;
    if (has_labelled_) out_ += '\n';
    for (const symbols::NestedTypedef& alias : body_.typedefs) {
      label(alias.access);
      line("typedef " + names_.declare(alias.type, alias.name) + ";");
    }
  }

  const Type* type_;
  const TypeBody& body_;
  const Flags& flags_;
  const Definition* outer_;
  unsigned level_;
  uint64_t start_;  ///< In bits from the start of the outermost definition.
  size_t room_;     ///< How much text this may add.
  Declarator names_;
  std::string out_;
  Access section_;
  bool needs_label_ = false;
  bool has_labelled_ = false;
  uint64_t end_ = 0;  ///< Of the last member, in bits.
};

Expression parse_or_last(std::string_view text, Context& context) {
  return Expression::parse(text.find_first_not_of(' ') == text.npos ? "$" : text, context);
}

/// What `set print object on` adds. It needs the value, so it is left out if that cannot be had.
std::string real_type_comment(const Expression& expression, const Type* type, Context& context) {
  Program program(context);
  const bool is_indirect = is_pointer(type) || type->stripped()->is_reference();
  if (expression.has_effects() || !is_record(is_indirect ? type->stripped()->target : type))
    return {};
  try {
    const Value value = expression.evaluate(context);
    const auto whole = complete_object(program, is_indirect ? program.pointee(value) : value);
    if (!whole) return {};
    return strfmt("/* real type = {}{} */\n", type_name(whole->type()),
                  is_pointer(type) ? " *"
                  : is_indirect    ? " &"
                                   : "");
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::string whatis(std::string_view argument, Context& context, const PrintOptions& options) {
  const Flags flags = take_flags(argument);
  std::string comment;
  const Type* type = parse_type(argument, context);
  if (type == nullptr) {
    const Expression expression = parse_or_last(argument, context);
    type = expression.type(context);
    if (options.object) comment = real_type_comment(expression, type, context);
  } else if (type->kind == TypeKind::Typedef) {
    type = type->target;
  }
  const Declarator::Speller speller = flags.raw ? plain_name : brief_name;
  return comment + escape_controls(Declarator(speller, speller).declare(type));
}

std::string ptype(std::string_view argument, Context& context) {
  const Flags flags = take_flags(argument);
  const Type* type = parse_type(argument, context);
  if (type == nullptr) type = parse_or_last(argument, context).type(context);

  const auto define = [&](const Type* innermost) {
    if (innermost->kind == TypeKind::Enum) return enum_definition(innermost);
    if (innermost->is_record()) {
      const Value model = Program(context).referent(Value::unknown(innermost));
      return Definition(model.type()->stripped(), flags).text();
    }
    return innermost->body().members.empty() ? plain_name(innermost) : flags_definition(innermost);
  };
  const bool has_header = flags.offsets && type->stripped()->is_record();
  return strfmt("{}type = {}", has_header ? "/* offset      |    size */  " : "",
                escape_controls(Declarator(define, brief_name, true).declare(type), "\n"));
}

}  // namespace wavestep::values
