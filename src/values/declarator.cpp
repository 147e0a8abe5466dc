#include "values/declarator.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "support/format.h"
#include "values/print.h"
#include "values/spelling.h"
#include "values/text.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

/// In one declaration. A corrupt function type can be its own parameter.
constexpr unsigned kMaxParameters = 512;

std::string_view qualifier_of(TypeKind kind) {
  switch (kind) {
    case TypeKind::Const: return "const";
    case TypeKind::Volatile: return "volatile";
    case TypeKind::Restrict: return "__restrict__";
    default: return "_Atomic";
  }
}

std::string spaced(std::string_view first, std::string_view second) {
  return strfmt("{}{}{}", first, first.empty() || second.empty() ? "" : " ", second);
}

std::string qualifier_text(std::vector<TypeKind>& kinds) {
  std::ranges::sort(kinds);
  kinds.erase(std::ranges::unique(kinds).begin(), kinds.end());
  std::string text;
  for (const TypeKind kind : std::exchange(kinds, {})) text = spaced(text, qualifier_of(kind));
  return text;
}

}  // namespace

std::string Declarator::declare(const Type* type, std::string_view name) const {
  unsigned budget = kMaxParameters;
  return declare(type, name, budget);
}

std::string Declarator::parameters(const Type* function, size_t skipped) const {
  unsigned budget = kMaxParameters;
  return parameters(function, skipped, budget);
}

std::string Declarator::declare(const Type* type, std::string_view name, unsigned& budget) const {
  std::string inner(name);
  std::string attribute;
  std::vector<TypeKind> qualifiers;
  bool starts_with_pointer = false;
  for (;; type = type->target) {
    if (type->kind == TypeKind::Typedef && opens_typedefs_) continue;
    if (!type->name.empty() || type->target == nullptr || type->kind == TypeKind::Enum) break;
    if (type->is_qualifier()) {
      qualifiers.push_back(type->kind);
    } else if (type->is_vector) {
      attribute = strfmt(" __attribute__ ((vector_size({})))", type->count.value_or(0));
    } else if (type->kind == TypeKind::Array || type->kind == TypeKind::Function) {
      if (std::exchange(starts_with_pointer, false)) inner = strfmt("({})", inner);
      inner += type->kind == TypeKind::Function ? parameters(type, 0, budget)
               : type->count                    ? strfmt("[{}]", *type->count)
                                                : "[]";
    } else {
      std::string mark = type->kind == TypeKind::Reference         ? "&"
                         : type->kind == TypeKind::RvalueReference ? "&&"
                                                                   : "*";
      if (type->containing_class != nullptr) mark = other_(type->containing_class) + "::*";
      const std::string after = qualifier_text(qualifiers);
      inner = after.empty() ? mark.append(inner) : spaced(spaced(mark, after), inner);
      starts_with_pointer = true;
    }
  }
  return spaced(spaced(qualifier_text(qualifiers), innermost_(type)), inner) + attribute;
}

std::string Declarator::parameters(const Type* function, size_t skipped, unsigned& budget) const {
  const Declarator nested(other_, other_);
  std::string text;
  for (size_t i = skipped; i < function->parameters.size(); ++i) {
    if (budget == 0) return "(?)";
    --budget;
    const Type* parameter = function->parameters[i];
    // `const` is no part of the function's type. Compilers differ on whether they record it.
    while (parameter->kind == TypeKind::Const) parameter = parameter->target;
    const bool is_this = i == 0 && function->has_this;
    text += (text.empty() ? "" : ", ") + nested.declare(parameter, {}, budget) +
            (is_this ? " const" : "");
  }
  if (function->is_variadic) text += text.empty() ? "..." : ", ...";
  return "(" + (text.empty() ? "void" : text) + ")";
}

std::string plain_name(const Type* type) {
  if (type->name.empty()) return std::string(keyword_of(type)) + " {...}";
  return canonical_name(type->name);
}

std::string type_name(const Type* type, std::string_view name) {
  return escape_controls(Declarator(plain_name, plain_name).declare(type, name));
}

}  // namespace wavestep::values
