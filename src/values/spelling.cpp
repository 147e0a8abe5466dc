#include "values/spelling.h"

#include <algorithm>
#include <cctype>

namespace wavestep::values {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr unsigned kMaxTemplateDepth = 48;

struct Dialect {
  bool omits_defaults = false;
  bool omits_suffixes = false;  ///< Of numbers.
};

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// The first of `wanted` from `start` on that lies outside all brackets.
size_t find_unnested(std::string_view text, std::string_view wanted, size_t start = 0) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (depth == 0 && i >= start && wanted.find(c) != kNowhere) return i;
    if (c == '<' || c == '(') ++depth;
    if (c == '>' || c == ')') --depth;
  }
  return kNowhere;
}

size_t last_scope_operator(std::string_view name) {
  size_t last = kNowhere;
  for (size_t at = find_unnested(name, ":"); at != kNowhere; at = find_unnested(name, ":")) {
    last = last == kNowhere ? at : last + 2 + at;
    name.remove_prefix(std::min(at + 2, name.size()));
  }
  return last;
}

bool is_default_argument(const std::string& argument, const std::string& first) {
  if (argument.starts_with("std::allocator<")) return true;
  const TemplateName name(argument);
  constexpr std::string_view kDefaults[] = {"std::less", "std::hash", "std::equal_to",
                                            "std::default_delete", "std::char_traits"};
  return std::ranges::count(kDefaults, name.head) != 0 && name.arguments.size() == 1 &&
         name.arguments[0] == first;
}

std::string respell(std::string_view name, const Dialect& dialect, unsigned depth = 0);

std::string respell_number(std::string_view number, const Dialect& dialect) {
  const size_t end = number.find_last_not_of("uUlL") + 1;
  std::string result(number.substr(0, end));
  if (dialect.omits_suffixes) return result;
  for (const char c : number.substr(end)) result += static_cast<char>(std::tolower(c));
  return result;
}

std::string respell_declarator(std::string_view declarator) {
  if (declarator.empty()) return {};
  if (declarator.find('(') != kNowhere) {
    const bool is_pointer = declarator.starts_with("(*") || declarator.starts_with("(&");
    return std::string(is_pointer ? " " : "").append(declarator);
  }
  std::string result = declarator.starts_with('[') ? " " : "";
  for (const char c : declarator) {
    if ((c == 'c' || c == 'v') && result.ends_with('*')) result += ' ';
    if (c != ' ') result += c;
  }
  return result;
}

std::string respell_argument(std::string_view argument, const Dialect& dialect, unsigned depth) {
  const size_t first = argument.starts_with('-') ? 1 : 0;
  if (argument.size() > first && '0' <= argument[first] && argument[first] <= '9') {
    return respell_number(argument, dialect);
  }
  constexpr std::string_view kBefore = "const ", kAfter = " const";
  bool is_const = argument.starts_with(kBefore);
  if (is_const) argument.remove_prefix(kBefore.size());
  const size_t end = std::min(find_unnested(argument, "*&([", 1), argument.size());
  std::string_view core = trimmed(argument.substr(0, end));
  if (core.ends_with(kAfter)) {
    is_const = true;
    core.remove_suffix(kAfter.size());
  }
  return respell(core, dialect, depth).append(is_const ? kAfter : "") +
         respell_declarator(argument.substr(end));
}

std::string respell(std::string_view name, const Dialect& dialect, unsigned depth) {
  const TemplateName parts(name);
  if (!parts.is_template || depth > kMaxTemplateDepth) return std::string(name);

  std::vector<std::string> arguments;
  arguments.reserve(parts.arguments.size());
  for (const std::string_view argument : parts.arguments) {
    arguments.push_back(respell_argument(argument, dialect, depth + 1));
  }
  const std::string tail = respell(parts.tail, dialect, depth + 1);
  if (dialect.omits_defaults && parts.head.starts_with("std::")) {
    while (arguments.size() > 1 && is_default_argument(arguments.back(), arguments.front())) {
      arguments.pop_back();
    }
    const size_t basic = parts.head.find("basic_string");
    if (basic != kNowhere && arguments.size() == 1 &&
        (arguments[0] == "char" || arguments[0] == "wchar_t")) {
      return (arguments[0] == "char" ? "std::" : "std::w") +
             std::string(parts.head.substr(basic + std::string_view("basic_").size())) + tail;
    }
  }

  std::string result = std::string(parts.head) + "<";
  for (const std::string& argument : arguments) {
    result += (&argument == arguments.data() ? "" : ", ") + argument;
  }
  const bool is_spaced = result.ends_with('>') && arguments.size() == parts.arguments.size();
  return result + (is_spaced ? " >" : ">") + tail;
}

}  // namespace

TemplateName::TemplateName(std::string_view name) : head(name) {
  const size_t open = find_unnested(name, "<");
  if (open == kNowhere) return;
  std::string_view rest = name.substr(open + 1);
  for (size_t end = 0; (end = find_unnested(rest, ",>")) != kNowhere;) {
    const std::string_view argument = trimmed(rest.substr(0, end));
    if (!argument.empty()) arguments.push_back(argument);
    is_template = rest[end] == '>';
    rest.remove_prefix(end + 1);
    if (is_template) {
      head = trimmed(name.substr(0, open));
      tail = rest;
      return;
    }
  }
  arguments.clear();
}

std::string canonical_name(std::string_view name) { return respell(name, {}); }

std::string abbreviated_name(std::string_view name) {
  return respell(name, {.omits_defaults = true});
}

bool is_same_name(std::string_view first, std::string_view second) {
  constexpr Dialect kNeutral = {.omits_suffixes = true};
  return first == second || respell(first, kNeutral) == respell(second, kNeutral);
}

std::string_view scope_of(std::string_view name) {
  const size_t at = last_scope_operator(name);
  return name.substr(0, at == kNowhere ? 0 : at);
}

std::string_view last_component(std::string_view name) {
  const size_t at = last_scope_operator(name);
  return at == kNowhere ? name : name.substr(std::min(at + 2, name.size()));
}

}  // namespace wavestep::values
