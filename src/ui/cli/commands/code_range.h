#pragma once

#include "ui/cli/shell.h"

namespace wavestep::cli {

/// What `disassemble` is to show.
struct CodeRange {
  const engine::Image* image = nullptr;
  AddressRange range;
  std::string function;  ///< Empty for a range that the user gave.
};

/// Nothing, FUNCTION, ADDRESS, START,END or START,+LENGTH.
CodeRange range_argument(Shell& shell, std::string_view arguments);

/// Throws if `symbol` is null.
CodeRange whole_function(const engine::Image* image, const symbols::ElfSymbol* symbol);

}  // namespace wavestep::cli
