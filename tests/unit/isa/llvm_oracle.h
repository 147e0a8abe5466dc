#pragma once

#include <memory>
#include <optional>
#include <string>

#include "support/bytes.h"

namespace wavestep::vgpu {

struct Disassembly {
  std::string mnemonic;  ///< Without the suffixes that name the encoding.
  std::string text;
  size_t size = 0;
};

/// LLVM's assembler and disassembler for one target.
class LlvmOracle {
 public:
  LlvmOracle(std::string target, unsigned lanes);
  ~LlvmOracle();

  /// Throws if the text has an error.
  Bytes assemble(const std::string& text) const;
  std::optional<Disassembly> disassemble(ByteView code);

 private:
  struct Disassembler;

  std::string target_;
  std::string features_;
  std::unique_ptr<Disassembler> disassembler_;
};

}  // namespace wavestep::vgpu
