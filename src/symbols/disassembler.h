#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace wavestep::symbols {

struct Instruction {
  enum class Kind { Other, Call, Return, Jump, ConditionalBranch };

  /// As GDB prints it, with a direct target as an absolute address and no symbol after it.
  std::string text;
  unsigned size = 0;
  Kind kind = Kind::Other;
  std::optional<uint64_t> target;           ///< Of a direct call or branch.
  std::optional<uint64_t> operand_address;  ///< Of an operand that is relative to %rip.
  /// In GPU code, the immediate operands. Offsets into local memory are in bytes.
  std::vector<int64_t> constants;
};

struct Operation;

/// Decodes x86-64, in AT&T syntax, or the code of one GPU. For one thread at a time.
class Disassembler {
 public:
  static constexpr size_t kMaxInstructionSize = 20;

  /// Takes what `Module::processor` gives. Throws `Error` for one that LLVM does not know.
  explicit Disassembler(std::string_view processor, unsigned wave_size = 64);
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;
  ~Disassembler();

  /// Nothing if `code` does not begin with a whole, valid instruction.
  std::optional<Instruction> decode(ByteView code, uint64_t address) const;
  /// The same for GPU code, to be analysed rather than shown.
  std::optional<Operation> decode_operation(ByteView code, uint64_t address) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace wavestep::symbols
