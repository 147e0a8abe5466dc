#pragma once

#include <map>
#include <optional>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"
#include "support/dwarf_registers.h"

// Reads .eh_frame and .debug_frame, one entry at a time.

namespace wavestep::symbols {

struct FrameSection {
  ByteView bytes;
  uint64_t address = 0;
  bool is_eh = false;
};

struct RegisterRule {
  enum class Kind { Undefined, Same, AtOffset, IsOffset, InRegister, AtExpression, IsExpression };

  Kind kind = Kind::Undefined;
  int64_t operand = 0;  ///< An offset from the CFA, or a register.
  ByteView expression;
};

/// One row of DWARF's unwinding table.
struct FrameRules {
  /// The CFA is a register plus an offset or, without a register, what the expression gives.
  std::optional<RegisterId> cfa_register;
  int64_t cfa_offset = 0;
  AddressSpace cfa_space = AddressSpace::Global;
  ByteView cfa_expression;
  std::map<RegisterId, RegisterRule> registers;
  RegisterId return_register = 0;
  bool is_signal_frame = false;
};

/// Where in its section the description of the code at `begin` is.
struct FrameEntry {
  uint64_t begin = 0;
  uint64_t offset = 0;
};

/// In ascending order. Damaged entries are left out.
std::vector<FrameEntry> list_frame_entries(const FrameSection& section);

/// The address of the entry that may cover `pc`, by the table in .eh_frame_hdr. Nothing if there
/// is no such table. Throws `Error` if it is damaged.
std::optional<uint64_t> search_frame_table(const FrameSection& header, uint64_t pc);

/// Nothing if the entry does not cover `pc` or defines no CFA. Throws `Error` if it is damaged.
std::optional<FrameRules> read_frame_rules(const FrameSection& section, uint64_t offset,
                                           uint64_t pc);

}  // namespace wavestep::symbols
