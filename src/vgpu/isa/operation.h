#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "vgpu/isa/transfer.h"

namespace wavestep::vgpu {

struct Execution;
struct Instruction;
struct Step;

using Handler = void (*)(Execution&, const Instruction&);
using StepFunction = Step* (*)(Execution&, Step*);

/// One of the ways to run a vector operation in a trace.
struct RowStep {
  StepFunction run = nullptr;
  unsigned broadcasts = 0;  ///< A bit for each of `Step::sources` that it reads as a scalar.
};

/// As much of an operand's type as constants and modifiers depend on.
enum class Kind : uint8_t {
  Bits,
  Signed,
  Short,
  PackedShort,
  Half,
  PackedHalf,
  Float,
  PackedFloat,
  Double,
};

struct Type {
  Kind kind = Kind::Bits;
  uint8_t dwords = 0;  ///< Zero where there is no operand.

  constexpr explicit operator bool() const { return dwords != 0; }
  constexpr bool is_float() const { return kind >= Kind::Half; }
  constexpr bool is_16_bit() const { return kind == Kind::Short || kind == Kind::Half; }
};

constexpr Type dwords(unsigned count) { return {Kind::Bits, static_cast<uint8_t>(count)}; }
constexpr Type kNone, kB32 = dwords(1), kB64 = dwords(2), kF32{Kind::Float, 1};

/// Where an operation's operands depart from the usual.
enum Trait : int32_t {
  WritesMask = 1 << 0,      ///< Also gives a lane mask: a carry, or the outcome of a comparison.
  ReadsMask = 1 << 1,       ///< The third source is a lane mask.
  Accumulates = 1 << 2,     ///< The third source is the destination.
  ScalarResult = 1 << 3,    ///< A vector operation whose destination is an SGPR.
  LiteralAddend = 1 << 4,   ///< The third source follows the instruction.
  LiteralFactor = 1 << 5,   ///< The second does.
  LiteralValue = 1 << 6,    ///< The first does.
  KeepsHalf = 1 << 7,       ///< A 16-bit result leaves the rest of its register alone.
  HighHalf = 1 << 8,        ///< It goes to the high half.
  MixesPrecision = 1 << 9,  ///< Each source is a float or a half, as the instruction says.
  FromAgpr = 1 << 10,
  ToAgpr = 1 << 11,
  Matrix = 1 << 12,
  Unmodified = 1 << 13,    ///< Takes no input or output modifier.
  ChoosesSigns = 1 << 14,  ///< The first two sources are signed if they say `sign_extend`.
  Sparse = 1 << 15,        ///< A matrix operation whose third source holds indexes.
  KeepsBytes = 1 << 16,    ///< The result is the byte that op_sel names, and the others stay.
  GlobalShare = 1 << 17,   ///< An LDS instruction that comes with the GDS bit.
  ToLds = 1 << 18,         ///< A load whose data always goes to LDS.
  Message = 1 << 19,       ///< The first source's code is itself the value.
  ChoosesLanes = 1 << 20,  ///< op_sel says what DPP would about inactive lanes.
};

/// What an instruction does, whatever its encoding.
struct Operation {
  std::string_view name;
  Handler handler = nullptr;
  Type result;
  std::array<Type, 3> sources{};
  unsigned traits = 0;
  unsigned variant = 0;  ///< Tells apart the operations that share a handler.
  Movement movement;     ///< For memory operations.
  // Either of these lets a trace do without a call of the handler.
  StepFunction step = nullptr;
  std::span<const RowStep> row_steps;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};

/// Every operation that is implemented, by its name in AMD's manual. Where the clamp bit makes an
/// integer operation saturate, that is an operation of its own, "NAME clamp".
class Catalogue {
 public:
  static const Catalogue& instance();

  const Operation* find(std::string_view name) const;
  const std::map<std::string, Operation, std::less<>>& all() const { return operations_; }

  void add(std::string name, const Operation& operation);
  void add(std::span<const Operation> operations) { add("", operations, ""); }
  /// For a table that serves several types, and whose rows have only part of the name.
  void add(std::string_view prefix, std::span<const Operation> operations, std::string_view suffix);
  /// Gives an operation that has been added a quicker way, which has the same results.
  void add_shortcut(std::string_view name, std::span<const RowStep> row_steps);

 private:
  std::map<std::string, Operation, std::less<>> operations_;
};

}  // namespace wavestep::vgpu
