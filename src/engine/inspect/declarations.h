#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/program/program.h"

// What the user's code declares, for listings. System libraries are left out.

namespace wavestep::engine {

struct Declaration {
  std::string name;
  symbols::SourceLine where;
  const symbols::Type* type = nullptr;
  std::string text;  ///< "static int count;"
};

/// By file and then by name. The host's and the GPU's copies of one fall together.
std::vector<Declaration> list_declarations(const Program& program, symbols::NameKind kind,
                                           const symbols::NameFilter& wanted);

/// The line of a source file that begins at each address.
std::map<uint64_t, unsigned> list_lines(const Program& program, std::string_view file);

struct PlainSymbol {
  uint64_t address = 0;
  std::string name;
};

/// The functions or variables that have no debug information.
std::vector<PlainSymbol> list_plain_symbols(const Program& program, symbols::NameKind kind,
                                            const symbols::NameFilter& wanted);

}  // namespace wavestep::engine
