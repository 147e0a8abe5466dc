#pragma once

#include <string>
#include <string_view>
#include <vector>

// Compilers disagree on how to write a template's arguments: GCC has `Box<char const*, 4>` where
// clang has `Box<const char *, 4U>`. These functions give one form for showing.

namespace wavestep::values {

/// As GDB shows it.
std::string canonical_name(std::string_view name);
/// The same without the standard library's default arguments: "std::vector<int>".
std::string abbreviated_name(std::string_view name);
bool is_same_name(std::string_view first, std::string_view second);

/// "a::b<c::d>::e" has the scope "a::b<c::d>" and the last component "e".
std::string_view scope_of(std::string_view name);
std::string_view last_component(std::string_view name);

/// A name cut at its first pair of angle brackets.
struct TemplateName {
  std::string_view head;
  std::vector<std::string_view> arguments;
  std::string_view tail;
  bool is_template = false;

  explicit TemplateName(std::string_view name);
};

}  // namespace wavestep::values
