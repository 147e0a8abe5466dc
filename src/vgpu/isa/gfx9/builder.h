#pragma once

#include "vgpu/isa/decoder.h"
#include "vgpu/isa/gfx9/opcodes.h"

namespace wavestep::vgpu::gfx9 {

/// Operand codes with a meaning of their own.
constexpr unsigned kSdwaCode = 249, kDppCode = 250, kLiteralCode = 255, kFirstVgprCode = 256;

/// Builds one instruction from its bits. Every register goes through here and is checked against
/// its file, so no format's decoder can make an instruction that is unsafe to run.
class Builder {
 public:
  Builder(InstructionWords words, unsigned dwords);

  /// Bits are numbered across both dwords, as in the manual.
  uint32_t field(unsigned high, unsigned low) const {
    return bits_ >> low & ((uint64_t{2} << (high - low)) - 1);
  }
  int32_t signed_field(unsigned high, unsigned low) const {
    return static_cast<int64_t>(bits_ << (63 - high)) >> (63 - high + low);
  }
  bool bit(unsigned position) const { return field(position, position) != 0; }

  /// Gives false if there is no handler, and so no operand types to go on.
  bool choose(OpcodeSpace space, unsigned number);
  const Operation& operation() const { return *in.operation; }
  /// Switches to the operation that saturates.
  void saturate();

  /// From the code by which ALU instructions name a register or constant. All of these do nothing
  /// for an operand that the type says is absent.
  Source source(unsigned code, Type type);
  Source row_source(File file, unsigned index, Type type);
  Destination row_destination(File file, unsigned index, Type type);
  Destination scalar_destination(unsigned index, Type type);
  uint8_t scalar_registers(unsigned index, unsigned count);

  /// The instruction has a second dword.
  void extend() { in.dwords = 2; }
  void mark_illegal() { illegal_ = true; }
  void mark_unimplemented() { unimplemented_ = true; }

  Instruction finish();

  Instruction in;

 private:
  Source constant(unsigned code, Type type);

  uint64_t bits_;
  bool takes_literal_;
  const Operation* saturating_ = nullptr;
  bool illegal_ = false;
  bool unimplemented_ = false;
};

}  // namespace wavestep::vgpu::gfx9
