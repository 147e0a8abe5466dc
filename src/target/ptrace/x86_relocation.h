#pragma once

#include <optional>

#include "support/bytes.h"

namespace wavestep::target {

constexpr size_t kLongestX86Instruction = 15;

/// The first instruction in `code`, rewritten to do at `to` what it does at `from`.
///
/// Knows the everyday instructions that fall through to the next one, and `syscall`. Gives nothing
/// for the rest, and where an operand would be out of reach.
std::optional<Bytes> relocate_instruction(ByteView code, uint64_t from, uint64_t to);

/// A `movs` or `stos`, with or without `rep`. The registers tell exactly what it has touched.
struct StringInstruction {
  size_t size = 0;
  size_t element_size = 0;
  bool reads = false;
};

std::optional<StringInstruction> as_string_instruction(ByteView code);

}  // namespace wavestep::target
