#pragma once

#include <string>

#include "ui/cli/shell.h"

namespace wavestep::cli {

/// "<main+4>", for an address of the symbol's file.
std::string symbol_label(const symbols::ElfSymbol& symbol, uint64_t address);

/// Disassembles the code of one image, loaded or not, or code that is in none.
class InstructionPrinter {
 public:
  struct Options {
    bool shows_bytes = false;
    bool names_function = true;  ///< "<main+4>", or else "<+4>".
    bool pads_address = false;
  };

  struct Row {
    Bytes bytes;
    std::string text;    ///< With the names of the addresses in it.
    std::string symbol;  ///< The one that it is in, if any.
    uint64_t offset = 0;

    /// "48 89 e5"
    std::string spaced_bytes() const;
  };

  InstructionPrinter(Shell& shell, const engine::Image* image, Options options);

  /// Throws if the address cannot be read.
  Row decode(uint64_t address) const;
  /// Prints one row, and gives the address of the next instruction.
  uint64_t show(uint64_t address);

 private:
  Bytes read(uint64_t address) const;
  std::string label(uint64_t address, bool names_function) const;

  engine::Debugger& debugger_;
  const engine::Image* image_;
  Options options_;
  std::string processor_ = "x86-64";
  std::optional<uint64_t> pc_;
};

}  // namespace wavestep::cli
