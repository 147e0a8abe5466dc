#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "findings/value_facts.h"
#include "vgpu/isa/execution.h"
#include "vgpu/isa/observer.h"

// The floating-point numbers that an instruction takes and gives, one by one.

namespace wavestep::vgpu::provenance {

/// In instructions. No routine of the maths library runs longer between testing its argument and
/// returning.
constexpr unsigned kLongestRoutine = 4000;

findings::CodePlace place_of(const WaveState& wave, uint64_t pc);

/// As a float, or as the top of a double.
constexpr bool is_nan_constant(uint32_t bits) { return bits == 0x7fc0'0000 || bits == 0x7ff8'0000; }

/// Whether it passes on one of two operands.
bool is_choice(const Instruction& in);

/// Some bits of one register, in one lane. A scalar register has only lane 0.
struct Cell {
  unsigned slot = 0;  ///< As in `RegisterSet`.
  unsigned lane = 0;
  unsigned position = 0;
  unsigned width = 32;

  bool operator==(const Cell&) const = default;

  uint32_t read(const WaveState& wave) const;
  void write(WaveState& wave, uint32_t bits) const;
};

enum class Format : uint8_t { Half, Brain, Float, Double };

struct Number {
  Format format = Format::Float;
  Cell top;  ///< Of a double, the upper register. Otherwise all of it.

  double read(const WaveState& wave) const;
  /// The bits that make it an infinity or a NaN. Changes of sign and copies keep them.
  Cell exponent() const;
};

struct Operand {
  double value = 0;  ///< With its modifiers applied.
  Format format = Format::Float;
  std::optional<Cell> top;  ///< Nothing for a constant.
};

enum class Arithmetic : uint8_t {
  None,  ///< Neither takes floats nor gives them.
  Other,
  Add,
  Subtract,
  SubtractReversed,
  Multiply,
  MultiplyAdd,
  Divide,  ///< The last step, which sees the division's own operands.
  Scale,   ///< The first, which makes a NaN of any special case for the last to replace.
  Reciprocal,
  Root,
  ReciprocalRoot,
  Logarithm,
  Convert,
  Compare,
};

/// What an operation does with floats. Worked out once for each.
struct Signature {
  Arithmetic arithmetic = Arithmetic::None;
  std::optional<Format> result;
  std::array<std::optional<Format>, 3> sources;
};

const Signature& signature_of(const Operation& operation);

/// Of a plain instruction, as `each_part` gives them. A matrix operation may have more than its
/// type says, in wave32.
unsigned result_registers(const Instruction& in, const WaveState& wave);
std::vector<Number> results_of(const Instruction& in, const WaveState& wave, unsigned lane);

/// Those from which one result is made: for a division, the numerator and then the denominator.
/// A matrix operation has all its elements here, also those that only other results need.
std::vector<Operand> operands_of(Execution& x, const Instruction& in, const Number& result);

/// "0 / 0"
std::string describe(const Operation& operation, std::span<const Operand> operands);
/// The same for a product whose factor number `reciprocal` is one, as in a fast division.
std::string describe_as_division(std::span<const Operand> factors, size_t reciprocal);

}  // namespace wavestep::vgpu::provenance
