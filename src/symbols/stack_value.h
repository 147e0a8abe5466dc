#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/address.h"

namespace wavestep::symbols {

/// The type of a number in a DWARF expression: one of the program's base types, or the generic
/// type, which is as wide as an address and has a sign or not as each operation sees fit.
struct StackType {
  enum class Encoding { Generic, Signed, Unsigned, Float };

  Encoding encoding = Encoding::Generic;
  unsigned size = 8;
};

struct StackValue {
  uint64_t bits = 0;  ///< Zero beyond the type's size.
  StackType type;
  /// Where it leads if it is used as an address, when its origin tells.
  std::optional<AddressSpace> space;
  bool depends_on_lane = false;
  bool is_from_gpu_register = false;  ///< And so has 32 bits, too few for a flat address.
  /// Why it is not known. That spreads to all that is computed from it, but to no other piece.
  std::string missing;
};

/// Numbered as their DWARF operations.
enum class Arithmetic : uint8_t {
  Abs = 0x19,
  And,
  Div,
  Minus,
  Mod,
  Mul,
  Neg,
  Not,
  Or,
  Plus,
  Shl = 0x24,
  Shr,
  Shra,
  Xor,
  Eq = 0x29,
  Ge,
  Gt,
  Le,
  Lt,
  Ne,
};

/// Unary operations ignore `right`. Throws `Error` for what has no result.
StackValue compute(Arithmetic operation, const StackValue& left, const StackValue& right);
StackValue convert(StackValue value, StackType type);
StackValue reinterpret(StackValue value, StackType type);

}  // namespace wavestep::symbols
