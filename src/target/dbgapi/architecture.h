#pragma once

#include <map>
#include <optional>
#include <string>

#include "support/dwarf_registers.h"
#include "symbols/disassembler.h"
#include "target/dbgapi/library.h"

namespace wavestep::target::dbgapi {

/// What the library says of one kind of GPU.
class Architecture {
 public:
  struct Register {
    abi::RegisterId id{};
    uint64_t size = 0;
  };

  Architecture(const Library& library, abi::ArchitectureId id);

  /// Nothing if no wave has it.
  std::optional<Register> find_register(RegisterId id) const;
  /// Whether SCC and the wait at a barrier show in STATUS, as they do until gfx12.
  bool has_whole_status() const { return has_whole_status_; }
  abi::AddressSpaceId address_space(AddressSpace space) const;

  Bytes breakpoint_instruction() const;
  /// How far the pc is past a breakpoint that has been hit.
  uint64_t breakpoint_pc_adjust() const;
  abi::InstructionKind classify(ByteView code, uint64_t address) const;
  std::optional<symbols::Instruction> decode(ByteView code, uint64_t address, unsigned lanes) const;

 private:
  const Library& library_;
  abi::ArchitectureId id_;
  std::map<RegisterId, abi::RegisterId> named_registers_;
  bool has_whole_status_ = true;
  mutable std::map<unsigned, symbols::Disassembler> disassemblers_;  ///< By lane count.
};

}  // namespace wavestep::target::dbgapi
