#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/scope.h"

namespace wavestep::symbols {

/// `extern __shared__ TYPE NAME[];`
struct DynamicSharedDeclaration {
  std::string type;
  std::string_view name;
  unsigned line = 0;
};

struct Token {
  std::string_view text;
  unsigned line = 0;
};

/// How often the name occurs other than as a member's.
size_t count_mentions(std::span<const Token> tokens, std::string_view name);

/// Source code, for the two facts about `__shared__` variables that compilers leave out of DWARF:
/// which functions name them, and that the `extern` ones exist at all. A file is believed only if
/// it has the checksum that the compiler recorded or, if there is none, is no newer than the
/// program. Macros are not expanded.
class SourceText {
 public:
  explicit SourceText(std::string program_path) : program_path_(std::move(program_path)) {}

  /// From a function's first line to its closing brace. Nothing if the file is not at hand.
  std::optional<std::span<const Token>> function_at(SourceLine start);
  std::vector<DynamicSharedDeclaration> dynamic_shared_in_function(SourceLine start);
  std::vector<DynamicSharedDeclaration> dynamic_shared_outside_functions(const SourceFile& file);

 private:
  struct File {
    std::string text;  ///< Empty if it cannot be believed.
    bool has_dynamic_shared = false;
    std::vector<Token> tokens;
  };

  File& load(const SourceFile& source);
  std::span<const Token> tokens_of(const SourceFile& source);

  std::string program_path_;
  std::map<const SourceFile*, File> files_;
};

}  // namespace wavestep::symbols
