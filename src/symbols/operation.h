#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "symbols/disassembler.h"

namespace wavestep::symbols {

struct Operand {
  enum class Kind : uint8_t { Other, Scalar, Vector, Constant };
  /// Scalar registers are numbered as in the machine code, and AGPRs follow the VGPRs.
  static constexpr unsigned kVcc = 106, kExec = 126, kScalars = 128;
  static constexpr unsigned kFirstAgpr = 256, kVectors = 512;

  /// From LLVM's name for a register or a run of them: "SGPR30_SGPR31".
  static Operand named(std::string_view name);

  Kind kind = Kind::Other;
  uint16_t first = 0;
  uint16_t count = 0;
  int64_t value = 0;
};

/// A GPU instruction, as far as it matters to where saved registers are.
struct Operation {
  enum class Kind : uint8_t {
    Other,  ///< Gives its results values of no interest.
    Move,
    Add,
    Subtract,
    And,
    AndNot,
    Or,
    Xor,
    Not,
    GetPc,
    Compare,  ///< Gives a mask of active lanes.
    WriteLane,
    ReadLane,
    CopyVector,
    Store,  ///< To private memory: the sources are the data, a scalar base and an offset.
    Load,   ///< From there: the sources are the base and the offset.
    End,
  };

  /// From LLVM's name for the instruction, and its operands in LLVM's order.
  static Operation make(std::string_view opcode, std::vector<Operand> results,
                        std::vector<Operand> sources, unsigned wave_size);

  Kind kind = Kind::Other;
  /// It copies EXEC to its result, and then combines its source with EXEC.
  bool saves_exec = false;
  /// The base of a `Store` or `Load` counts the bytes of one lane, not those of the whole wave.
  bool is_base_per_lane = false;
  Instruction::Kind flow = Instruction::Kind::Other;
  uint64_t address = 0;
  uint64_t next = 0;
  std::optional<uint64_t> target;
  std::vector<Operand> results;  ///< Also those that the instruction does not name.
  std::vector<Operand> sources;
};

}  // namespace wavestep::symbols
