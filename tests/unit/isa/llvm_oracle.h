#pragma once

#include <optional>
#include <string>

#include "support/bytes.h"

namespace wavestep::vgpu {

/// gfx90a machine code. Throws if the text has an error.
Bytes assemble(const std::string& text);

struct Disassembly {
  std::string mnemonic;  ///< Without the suffix that names the encoding.
  size_t size = 0;
};

std::optional<Disassembly> disassemble(ByteView code);

}  // namespace wavestep::vgpu
