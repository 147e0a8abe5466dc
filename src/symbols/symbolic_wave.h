#pragma once

#include <array>
#include <bitset>
#include <compare>
#include <map>
#include <optional>

#include "symbols/operation.h"

namespace wavestep::symbols {

/// What is known of 32 bits, in terms of the moment when the function was entered.
struct Word {
  enum class Kind : uint8_t {
    Unknown,
    Constant,   ///< `offset`.
    Code,       ///< The low half of the file address `offset`, once loaded.
    Entry,      ///< ((the value that scalar register `origin` had + `padding`) & `mask`) + `offset`
    SomeLanes,  ///< Some of the bits that `origin`, a half of EXEC, had.
    OtherLanes,  ///< All the bits that it lacked.
  };

  static Word constant(uint32_t value) { return {.kind = Kind::Constant, .offset = value}; }
  static Word entry(unsigned origin) { return {Kind::Entry, static_cast<uint8_t>(origin)}; }

  /// Whether it is made of lanes that called the function, and of no others.
  bool is_lanes() const {
    return kind == Kind::SomeLanes || (origin >= Operand::kExec && *this == entry(origin));
  }
  auto operator<=>(const Word&) const = default;

  Kind kind = Kind::Unknown;
  uint8_t origin = 0;
  uint32_t offset = 0;
  uint32_t padding = 0;
  uint32_t mask = ~uint32_t{0};
};

/// What is known of a vector register, or of the same word in each lane's private memory.
struct Row {
  /// The vector register whose first value the lanes that made the call have here.
  std::optional<uint16_t> of_calling_lanes;
  std::optional<uint16_t> of_other_lanes;
  std::map<unsigned, Word> spills;  ///< Scalars, by lane.

  static Row entry(uint16_t index) { return {index, index}; }
  bool operator==(const Row&) const = default;
};

/// The place of a `Row` in private memory.
struct Slot {
  Word base;           ///< Derived from the first stack pointer, and without an offset.
  unsigned scale = 1;  ///< What turns the base into bytes of the whole wave.
  int64_t offset = 0;  ///< In such bytes.

  auto operator<=>(const Slot&) const = default;
};

/// The registers that have their old values after a call.
struct Survivors {
  /// Those that the calling convention names.
  static Survivors by_convention(bool are_scalars_striped);

  std::bitset<Operand::kScalars> scalars;
  std::bitset<Operand::kVectors> vectors;
};

/// A wave's registers and spill slots at one instruction, whichever way it came there. This is
/// abstract interpretation: what an instruction does that is not modelled makes its results
/// unknown, so there are no patterns of prologues to keep up with. It relies on two promises of
/// compilers: only spill code touches spill slots, and callees leave inactive lanes alone.
class SymbolicWave {
 public:
  static constexpr unsigned kReturnAddress = 30, kStackPointer = 32, kFramePointer = 33;

  /// At a function's first instruction.
  explicit SymbolicWave(unsigned lane_count);

  /// For a call, `finish_call` comes first.
  void execute(const Operation& operation);
  void finish_call(const Survivors& survivors);
  /// Keeps what is true of both. Gives whether that is less than before.
  bool merge(const SymbolicWave& other);

  unsigned lane_count() const { return lane_count_; }
  Word word(const Operand& operand, unsigned index = 0) const;
  const std::array<Word, Operand::kScalars>& scalars() const { return scalars_; }
  Row vector(unsigned index) const;
  /// Only those that have been written to.
  const std::map<unsigned, Row>& vectors() const { return vectors_; }
  const std::map<Slot, Row>& slots() const { return slots_; }
  /// What would survive if the function returned now.
  Survivors survivors() const;

 private:
  void compute(const Operation& operation);
  void compare(const Operation& operation);
  void write_lane(const Operation& operation);
  void read_lane(const Operation& operation);
  void store(const Operation& operation);
  void load(const Operation& operation);
  void forget(const Operand& result);

  std::optional<Slot> slot_at(const Operation& operation, size_t first_source, unsigned word) const;
  void set_vector(unsigned index, const Row& value);
  /// `old` after the lanes that are on have been given `value`.
  Row blend(const Row& old, const Row& value) const;

  unsigned lane_count_;
  std::array<Word, Operand::kScalars> scalars_;
  std::map<unsigned, Row> vectors_;
  std::map<Slot, Row> slots_;
};

}  // namespace wavestep::symbols
