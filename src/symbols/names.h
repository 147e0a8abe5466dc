#pragma once

#include <string>
#include <string_view>
#include <vector>

// C++ names as users, compilers and demanglers write them.

namespace wavestep::symbols {

inline constexpr std::string_view kAnonymousNamespace = "(anonymous namespace)";
inline constexpr std::string_view kLaunchStubPrefix = "__device_stub__";

/// Views into a name such as "void ns::f<int>(char) const".
struct NameParts {
  std::string_view qualified;                ///< "ns::f<int>"
  std::vector<std::string_view> components;  ///< "ns", "f<int>"
  std::string_view parameters;               ///< "(char) const"

  std::string_view enclosing() const;  ///< "ns"
};

NameParts split_name(std::string_view name);

/// One component without template arguments or tags. All operators give "operator".
std::string_view stem_of(std::string_view component);

/// Replaces GCC's "long unsigned int" and its kin with the usual spellings.
std::string tidy_type_name(std::string_view name);

/// A form in which different spellings of a name are equal. Not for showing.
std::string canonical_name(std::string_view name);

/// A function's name as the user typed it.
class FunctionPattern {
 public:
  explicit FunctionPattern(std::string_view text);

  const std::string& stem() const { return stem_; }
  bool matches_symbol(std::string_view linkage_name) const;
  bool matches_signature(std::string_view signature) const;

 private:
  std::string text_;
  std::vector<std::string> components_;
  std::string parameters_;
  std::string stem_;
  bool is_rooted_ = false;
};

}  // namespace wavestep::symbols
