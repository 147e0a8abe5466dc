#pragma once

#include <optional>
#include <span>
#include <vector>

#include "symbols/dwarf_reader.h"

namespace wavestep::symbols {

/// A unit's rows in order of address, thinned as GDB thins them so that both stop at the same
/// places: code with line 0 counts towards the line before it.
class LineTable {
 public:
  struct Match {
    const LineRow* row = nullptr;
    AddressRange range;  ///< Of the adjacent rows that have its line.
  };

  LineTable(std::span<const LineRow> rows, const ElfFile& file);

  std::span<const LineRow> rows() const { return rows_; }
  std::optional<Match> at(uint64_t address) const;
  /// Whether the compiler gave the address line 0.
  bool has_no_line(uint64_t address) const;
  /// The first address in the function that the compiler marked as past the prologue.
  std::optional<uint64_t> marked_prologue_end(AddressRange function) const;
  /// Where the function's second statement begins.
  std::optional<uint64_t> second_statement(AddressRange function) const;

 private:
  void add_sequence(std::span<const LineRow> sequence);
  /// Of the rows at the address of `row`, the one that speaks for the code there.
  const LineRow* representative(const LineRow* row) const;

  std::vector<LineRow> rows_;
  std::vector<uint64_t> prologue_ends_;
  std::vector<AddressRange> without_line_;
};

}  // namespace wavestep::symbols
