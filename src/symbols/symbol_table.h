#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "symbols/image.h"

namespace wavestep::symbols {

/// A module's ELF symbols. Names are searched linearly: they are asked for too rarely to repay
/// the time and memory of an index.
class SymbolTable {
 public:
  SymbolTable(std::vector<ElfSymbol> symbols, std::span<const Section> sections);

  std::span<const ElfSymbol> all() const { return symbols_; }
  const ElfSymbol* at(uint64_t address) const;
  const ElfSymbol* find(std::string_view linkage_name) const;
  const ElfSymbol* find_data(std::string_view qualified_name) const;

 private:
  void mark_kernels();

  std::vector<ElfSymbol> symbols_;  ///< By address; of aliases, the best name first.
  std::span<const Section> sections_;
};

}  // namespace wavestep::symbols
