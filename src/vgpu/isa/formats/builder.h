#pragma once

#include "vgpu/isa/decoder.h"
#include "vgpu/isa/opcode_table.h"

namespace wavestep::vgpu {

/// Operand codes with a meaning of their own.
constexpr unsigned kFirstConstantCode = 128, kDppCode = 250, kLiteralCode = 255,
                   kFirstVgprCode = 256;

bool is_inline_float(unsigned code);

class Builder;

/// One way of laying out an instruction.
struct Format {
  uint32_t prefix;  ///< The top bits of the first dword.
  unsigned prefix_width;
  unsigned dwords;
  void (*decode)(Builder&);
  bool takes_literal = false;  ///< A constant may follow.
};

/// In `formats`, one comes before any whose prefix begins its own.
Instruction decode_with(std::span<const Format> formats, const OpcodeTable& opcodes,
                        const Arch& arch, InstructionWords words);

/// Builds one instruction from its bits. Every register goes through here and is checked against
/// its file, so no format's decoder can make an instruction that is unsafe to run.
class Builder {
 public:
  Builder(const Format& format, const OpcodeTable& opcodes, const Arch& arch,
          InstructionWords words);

  const Arch& arch() const { return arch_; }

  /// Bits are numbered across all dwords, as in the manual. No field spans two.
  uint32_t field(unsigned high, unsigned low) const {
    return word(low / 32) << (31 - high % 32) >> (31 - high + low);
  }
  int32_t signed_field(unsigned high, unsigned low) const {
    return static_cast<int32_t>(word(low / 32) << (31 - high % 32)) >> (31 - high + low);
  }
  bool bit(unsigned position) const { return field(position, position) != 0; }

  /// Gives false if there is no handler, and so no operand types to go on.
  bool choose(OpcodeSpace space, unsigned number);
  const Operation& operation() const { return *in.operation; }
  /// Switches to the operation that saturates, if the clamp bit makes a difference to it.
  void saturate();

  /// From the code by which ALU instructions name a register or constant. All of these do nothing
  /// for an operand that the type says is absent.
  Source source(unsigned code, Type type);
  Source row_source(File file, unsigned index, Type type);
  Destination row_destination(File file, unsigned index, Type type);
  Destination scalar_destination(unsigned code, Type type);
  /// Gives their index in `WaveState::scalars`.
  uint8_t scalar_registers(unsigned code, unsigned count);
  bool is_null(unsigned code) const;

  /// A dword of DPP or SDWA follows, where a literal might have. Gives its first bit.
  unsigned extend();
  void mark_illegal() { illegal_ = true; }
  void mark_unimplemented() { unimplemented_ = true; }

  Instruction finish();

  Instruction in;

 private:
  uint32_t word(unsigned index) const { return index < words_.size() ? words_[index] : 0; }
  Source constant(unsigned code, Type type);

  const OpcodeTable& opcodes_;
  const Arch& arch_;
  InstructionWords words_;
  unsigned format_dwords_;
  bool takes_literal_;
  const Operation* saturating_ = nullptr;
  bool illegal_ = false;
  bool unimplemented_ = false;
};

}  // namespace wavestep::vgpu
