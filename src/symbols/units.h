#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "symbols/dwarf_reader.h"
#include "symbols/lazy.h"
#include "symbols/line_table.h"

namespace wavestep::symbols {

/// Finds which of many disjoint ranges has an address.
template <class T>
class RangeMap {
 public:
  struct Entry {
    AddressRange range;
    T value;
    DieId id = 0;
  };

  explicit RangeMap(std::vector<Entry> entries) : entries_(std::move(entries)) {
    std::ranges::sort(entries_, {}, [](const Entry& e) { return std::pair(e.range.begin, e.id); });
  }

  /// Where several begin at one address, as copies that the linker merged do, the lowest id wins.
  T find(uint64_t address) const {
    const auto next = std::ranges::upper_bound(entries_, address, {}, begin_of);
    if (next == entries_.begin()) return {};
    auto entry = std::ranges::lower_bound(entries_, begin_of(*std::prev(next)), {}, begin_of);
    while (entry != next && !entry->range.contains(address)) ++entry;
    return entry == next ? T{} : entry->value;
  }

 private:
  static uint64_t begin_of(const Entry& entry) { return entry.range.begin; }

  std::vector<Entry> entries_;
};

/// One `SourceFile` for each path, shared by all units.
using SourceFiles = std::map<std::string, SourceFile>;

/// A compilation unit. Each of its tables is read when first needed.
class Unit {
 public:
  struct InlinedCall {
    DieId id = 0;
    uint64_t entry = 0;
    uint32_t file = 0;
    uint32_t line = 0;
  };

  Unit(Die root, const ElfFile& file, SourceFiles& source_files)
      : root_(root), file_(file), source_files_(source_files) {}

  Die root() const { return root_; }
  std::string_view producer() const { return root_.text(DW_AT_producer); }
  /// The releases of LLVM that the compiler may behave like. Zeros if it is not clang.
  std::pair<unsigned, unsigned> llvm_versions() const;
  std::string_view language() const;

  const SourceFile* main_file() const;
  /// By number. Some may be null.
  const std::vector<const SourceFile*>& files() const;
  const SourceFile* file(uint64_t number) const;
  const LineTable& lines() const;

  /// The subprogram whose code has the address.
  Die function_at(uint64_t address) const;
  const std::vector<InlinedCall>& inlined_calls() const;

 private:
  SourceFile* intern(std::string name) const;

  Die root_;
  const ElfFile& file_;
  SourceFiles& source_files_;
  Lazy<std::vector<const SourceFile*>> files_;
  Lazy<LineTable> lines_;
  Lazy<RangeMap<Die>> functions_;
  Lazy<std::vector<InlinedCall>> inlined_calls_;
};

/// All units of a file. Opening it reads only their first entries.
class Units {
 public:
  explicit Units(const ElfFile& file);

  const std::deque<Unit>& all() const { return units_; }
  const Unit* at_address(uint64_t address) const;
  const Unit& of(Die die) const;
  Die find(DieId id) const { return reader_.find(id); }
  SourceLine declaration_of(Die die) const;
  /// The namespaces and classes around an entry, innermost last: "ns::C".
  static std::string enclosing_name(Die die);
  static std::string qualified_name(Die die);

 private:
  const ElfFile& file_;
  DwarfReader reader_;
  SourceFiles source_files_;
  std::deque<Unit> units_;
  Lazy<RangeMap<const Unit*>> by_address_;
};

bool is_record(Tag tag);
/// Whether the entry gives a name to a type.
bool is_named_type(Tag tag);

/// Whether `wanted` is the whole of the file's path or name, or their last components.
bool file_matches(const SourceFile& file, std::string_view wanted);

}  // namespace wavestep::symbols
