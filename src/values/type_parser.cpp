#include "values/type_parser.h"

#include <algorithm>

#include "support/format.h"
#include "values/literals.h"
#include "values/names.h"
#include "values/spelling.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

struct BuiltinName {
  std::string_view words;  ///< Sorted, and without an `int` or `signed` that changes nothing.
  Builtin type;
};

constexpr BuiltinName kBuiltinNames[] = {
    {"", Builtin::Int},
    {"void", Builtin::Void},
    {"bool", Builtin::Bool},
    {"char", Builtin::Char},
    {"char signed", Builtin::SignedChar},
    {"char unsigned", Builtin::UnsignedChar},
    {"wchar_t", Builtin::WideChar},
    {"char16_t", Builtin::Char16},
    {"char32_t", Builtin::Char32},
    {"short", Builtin::Short},
    {"short unsigned", Builtin::UnsignedShort},
    {"unsigned", Builtin::UnsignedInt},
    {"long", Builtin::Long},
    {"long unsigned", Builtin::UnsignedLong},
    {"long long", Builtin::LongLong},
    {"long long unsigned", Builtin::UnsignedLongLong},
    {"__int128", Builtin::Int128},
    {"__int128 unsigned", Builtin::UnsignedInt128},
    {"_Float16", Builtin::Half},
    {"__bf16", Builtin::BFloat16},
    {"float", Builtin::Float},
    {"double", Builtin::Double},
    {"double long", Builtin::LongDouble},
};

bool is_builtin_word(const Token& token) {
  return token.kind == Token::Kind::Word &&
         (token.is("int") || token.is("signed") ||
          std::ranges::count(kBuiltinNames, token.text, &BuiltinName::words) != 0);
}

bool is_tag(const Token& token) {
  return token.is("struct") || token.is("class") || token.is("union") || token.is("enum");
}

bool starts_component(const Token& token) {
  return token.kind == Token::Kind::Word || token.kind == Token::Kind::QuotedName;
}

/// The scope may be a typedef, as in `std::string::size_type`.
const Type* find_type(Context& context, std::string_view name) {
  const Type* type = context.find_type(name);
  if (type != nullptr || scope_of(name).empty()) return type;
  const Type* scope = context.find_type(scope_of(name));
  if (scope == nullptr || scope->kind != TypeKind::Typedef) return nullptr;
  return context.find_type(strfmt("{}::{}", scope->stripped()->name, last_component(name)));
}

}  // namespace

std::string TypeParser::name() { return qualified_name(false); }
std::string TypeParser::member_name() { return qualified_name(true); }

std::string TypeParser::qualified_name(bool is_member) {
  std::string name;
  if (tokens_.peek().is("::") && starts_component(tokens_.peek(1))) name = tokens_.take().text;
  while (starts_component(tokens_.peek())) {
    name += component();
    if (tokens_.peek().is("<")) {
      const size_t start = tokens_.mark();
      const bool balanced = skip_template_arguments();
      const bool goes_on = tokens_.peek().is("::") || tokens_.peek().is("(");
      if (balanced && (is_member ? goes_on : !is_variable(program_, name))) {
        name += tokens_.text_since(start);
      } else {
        tokens_.rewind(start);
      }
    }
    if (!tokens_.peek().is("::") || !starts_component(tokens_.peek(1))) break;
    name += tokens_.take().text;
  }
  return name;
}

std::string TypeParser::component() {
  const Token& token = tokens_.take();
  std::string text(token.text);
  if (!token.is("operator")) return text;
  if (tokens_.peek().kind == Token::Kind::Word) return text.append(" ").append(tokens_.take().text);
  text += tokens_.take_operator();
  if (text.ends_with('(') || text.ends_with('[')) text += tokens_.take_operator();
  return text;
}

bool TypeParser::skip_template_arguments() {
  constexpr std::string_view kInTypes[] = {"::", ",", "*", "&", "[", "]", "-", "..."};
  int angles = 0, parentheses = 0;
  do {
    const Token& token = tokens_.take();
    if (token.is("<") || token.is(">")) {
      angles += token.is("<") ? 1 : -1;
    } else if (token.is("(") || token.is(")")) {
      parentheses += token.is("(") ? 1 : -1;
    } else if (token.is("&&")) {
      if (!tokens_.peek().is(",") && !tokens_.peek().is(">")) return false;
    } else if (token.kind == Token::Kind::Punctuation) {
      if (std::ranges::count(kInTypes, token.text) == 0) return false;
    }
    if (token.kind == Token::Kind::End || parentheses < 0) return false;
    if (angles > static_cast<int>(kMaxNesting)) fail_as_too_deep();
  } while (angles > 0);
  return parentheses == 0;
}

const Type* TypeParser::type() {
  const auto level = tokens_.nest();
  const size_t start = tokens_.mark();
  Derivations steps;
  qualifiers(steps);
  const Type* type = specifiers();
  if (type != nullptr) qualifiers(steps);
  if (type == nullptr || !declarator(steps)) {
    tokens_.rewind(start);
    return nullptr;
  }
  if (steps.size() > kMaxNesting) fail_as_too_deep();
  for (const Derivation& step : steps) type = step(type);
  return type;
}

const Type* TypeParser::specifiers() {
  if (is_tag(tokens_.peek())) return elaborated();
  if (!tokens_.accept("decltype") && !tokens_.accept("typeof")) return simple_type();
  tokens_.expect("(");
  const Type* type = parse_operand_();
  tokens_.expect(")");
  return type;
}

const Type* TypeParser::simple_type() {
  if (is_builtin_word(tokens_.peek())) return builtin();
  const size_t start = tokens_.mark();
  const std::string spelled = name();
  const Type* type = nullptr;
  if (!spelled.empty() && !is_variable(program_, spelled)) {
    type = find_type(program_.context(), spelled);
  }
  if (type == nullptr) tokens_.rewind(start);
  return type;
}

const Type* TypeParser::builtin() {
  std::vector<std::string_view> words;
  while (is_builtin_word(tokens_.peek())) words.push_back(tokens_.take().text);
  std::erase(words, "int");
  if (std::ranges::count(words, "char") == 0) std::erase(words, "signed");
  std::ranges::sort(words);
  std::string joined;
  for (const std::string_view word : words) joined.append(joined.empty() ? "" : " ").append(word);
  const auto* found = std::ranges::find(kBuiltinNames, joined, &BuiltinName::words);
  if (found == std::end(kBuiltinNames)) tokens_.fail_here();
  return builtin_type(found->type);
}

const Type* TypeParser::elaborated() {
  const std::string_view tag = tokens_.take().text;
  const std::string spelled = name();
  if (spelled.empty()) tokens_.fail_here();
  const Type* type = program_.context().find_type(spelled);
  const auto family = [](std::string_view keyword) {
    return keyword == "class" ? "struct" : keyword;
  };
  if (type == nullptr || family(keyword_of(type)) != family(tag)) {
    fail("No {} type named {}.", tag, spelled);
  }
  return type->stripped();
}

void TypeParser::qualifiers(Derivations& steps) {
  while (tokens_.peek().is("const") || tokens_.peek().is("volatile")) {
    const TypeKind kind = tokens_.take().is("const") ? TypeKind::Const : TypeKind::Volatile;
    steps.emplace_back([this, kind](const Type* t) { return program_.types().derive(kind, t); });
  }
}

bool TypeParser::pointer_operator(Derivations& steps) {
  TypeFactory& types = program_.types();
  const size_t start = tokens_.mark();
  if (tokens_.accept("*")) {
    steps.emplace_back([&types](const Type* t) { return types.pointer_to(t); });
  } else if (tokens_.peek().is("&") || tokens_.peek().is("&&")) {
    const TypeKind kind = tokens_.take().is("&") ? TypeKind::Reference : TypeKind::RvalueReference;
    steps.emplace_back([&types, kind](const Type* t) { return types.derive(kind, t); });
  } else if (const Type* record = simple_type();
             record != nullptr && tokens_.accept("::") && tokens_.accept("*")) {
    steps.emplace_back([&types, record](const Type* t) { return types.member_pointer(record, t); });
  } else {
    tokens_.rewind(start);
    return false;
  }
  qualifiers(steps);
  return true;
}

/// A declarator applies its pointers first, then its suffixes from the right, then what it has
/// in parentheses.
bool TypeParser::declarator(Derivations& steps) {
  const auto level = tokens_.nest();
  while (pointer_operator(steps)) {
  }
  Derivations inner, suffixes;
  const size_t start = tokens_.mark();
  if (tokens_.accept("(") && pointer_operator(inner)) {
    if (!declarator(inner) || !tokens_.accept(")")) return false;
  } else {
    tokens_.rewind(start);
  }
  while (tokens_.peek().is("[") || tokens_.peek().is("(")) {
    if (!(tokens_.take().is("[") ? array_suffix(suffixes) : parameter_suffix(suffixes))) {
      return false;
    }
  }
  steps.insert(steps.end(), suffixes.rbegin(), suffixes.rend());
  steps.insert(steps.end(), inner.begin(), inner.end());
  return true;
}

bool TypeParser::array_suffix(Derivations& steps) {
  if (tokens_.peek().kind != Token::Kind::Number) return false;
  const uint64_t count = program_.integer(number_literal(tokens_.take().text));
  steps.emplace_back([this, count](const Type* t) { return program_.types().array_of(t, count); });
  return tokens_.accept("]");
}

bool TypeParser::parameter_suffix(Derivations& steps) {
  std::vector<const Type*> parameters;
  bool is_variadic = false;
  if (!tokens_.peek().is(")")) {
    do {
      is_variadic = tokens_.accept("...");
      if (is_variadic) break;
      const Type* parameter = type();
      if (parameter == nullptr) return false;
      if (parameter->kind != TypeKind::Void) parameters.push_back(parameter);
    } while (tokens_.accept(","));
  }
  steps.emplace_back([this, parameters, is_variadic](const Type* t) {
    return program_.types().function(t, parameters, is_variadic);
  });
  return tokens_.accept(")");
}

}  // namespace wavestep::values
