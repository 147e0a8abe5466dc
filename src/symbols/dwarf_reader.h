#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf_file.h"
#include "symbols/scope.h"

// The one place where LLVM's DWARF library is used. Nothing here throws or prints: what cannot be
// read is absent.

namespace llvm {
class DWARFAbbreviationDeclaration;
class DWARFContext;
class DWARFUnit;
}  // namespace llvm

namespace wavestep::symbols {

enum Tag : uint16_t {
#define HANDLE_DW_TAG(number, name, ...) DW_TAG_##name = (number),
#include <llvm/BinaryFormat/Dwarf.def>
};

enum Attribute : uint16_t {
#define HANDLE_DW_AT(number, name, ...) DW_AT_##name = (number),
#include <llvm/BinaryFormat/Dwarf.def>
};

enum Encoding : uint8_t {
#define HANDLE_DW_ATE(number, name, ...) DW_ATE_##name = (number),
#include <llvm/BinaryFormat/Dwarf.def>
};

/// Names a DIE within its module. Those of a unit ascend from the id of its root.
using DieId = uint64_t;

struct LineRow {
  uint64_t address = 0;
  uint32_t line = 0;
  uint16_t file = 0;
  bool is_statement : 1 = false;
  bool ends_prologue : 1 = false;
  bool ends_sequence : 1 = false;
  bool has_discriminator : 1 = false;
  bool follows_gap : 1 = false;  ///< Code with line 0. Set by `LineTable`.
};

struct LineFile {
  std::string_view directory;
  std::string_view name;
  bool is_in_compilation_directory = false;
  std::optional<std::array<uint8_t, 16>> md5;
};

/// A debugging information entry. Every question may be put to a null one.
///
/// Attributes are decoded straight from the section. Only `parent` and `children` make LLVM
/// build and keep the tree of the whole unit, so code that visits every unit uses `scan`.
class Die {
 public:
  Die() = default;
  static Die at(llvm::DWARFUnit* unit, uint64_t offset);

  explicit operator bool() const { return abbreviation_ != nullptr; }
  DieId id() const;
  Tag tag() const;
  bool has(Attribute attribute) const;

  std::string_view text(Attribute attribute) const;
  /// A constant or a flag. Only a form that has a sign is sign-extended.
  std::optional<uint64_t> number(Attribute attribute) const;
  bool flag(Attribute attribute) const { return number(attribute).value_or(0) != 0; }
  std::optional<ByteView> block(Attribute attribute) const;
  Die reference(Attribute attribute) const;
  std::vector<AddressRange> ranges() const;
  std::optional<uint64_t> entry_address() const;
  LocationList locations(Attribute attribute) const;

  /// The abstract entry or the declaration that this one completes.
  Die origin() const;
  /// This entry or the nearest origin that has the attribute.
  Die holder_of(Attribute attribute) const;
  /// The last of the origins, whose parent is the scope that the name belongs to.
  Die declaration() const;
  std::string_view name() const { return holder_of(DW_AT_name).text(DW_AT_name); }
  std::string_view linkage_name() const;

  Die parent() const;
  std::vector<Die> children() const;
  /// Visits this entry, at depth 0, and all below it.
  void scan(const std::function<void(Die, unsigned depth)>& visit) const;

  // About the unit that the entry is in.
  Die root() const;
  unsigned version() const;
  bool unit_uses(Tag tag) const;
  Die at_unit_offset(uint64_t offset) const;
  std::optional<uint64_t> indexed_address(uint64_t index) const;
  /// By the numbers that rows and attributes use.
  std::vector<LineFile> line_files() const;
  std::vector<LineRow> line_rows() const;

 private:
  friend struct DieAccess;
  Die(llvm::DWARFUnit* unit, uint64_t offset,
      const llvm::DWARFAbbreviationDeclaration* abbreviation)
      : unit_(unit), offset_(offset), abbreviation_(abbreviation) {}

  llvm::DWARFUnit* unit_ = nullptr;
  uint64_t offset_ = 0;
  const llvm::DWARFAbbreviationDeclaration* abbreviation_ = nullptr;
};

class DwarfReader {
 public:
  explicit DwarfReader(const ElfFile& file);
  DwarfReader(const DwarfReader&) = delete;
  DwarfReader& operator=(const DwarfReader&) = delete;
  ~DwarfReader();

  /// The root of each unit, in ascending order of id.
  const std::vector<Die>& roots() const { return roots_; }
  Die find(DieId id) const;

 private:
  std::unique_ptr<llvm::DWARFContext> context_;
  std::vector<Die> roots_;
};

}  // namespace wavestep::symbols
