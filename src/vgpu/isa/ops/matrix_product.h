#pragma once

#include <cstdint>

#include "vgpu/isa/wave_state.h"

// D = A * B + C, for square matrices that are spread over the registers of all lanes.

namespace wavestep::vgpu {

enum class Element : uint8_t {
  Double,
  Float,
  ShortFloat,  ///< XF32: a float of which ten fraction bits count.
  I32,
  Half,
  BrainFloat,
  Fp8,
  Bf8,
  I8,
  U8,
  I4,
  U4,
};

constexpr unsigned bits_in(Element element) {
  if (element == Element::Double) return 64;
  if (element <= Element::I32) return 32;
  if (element <= Element::BrainFloat) return 16;
  return element <= Element::U8 ? 8 : 4;
}

/// Each block multiplies a `side` x `depth` matrix by a `depth` x `side` one.
///
/// A lane holds `run` consecutive elements of one row of A, or of one column of B. Rows or columns
/// go across the lanes first, then blocks, then further runs.
struct MatrixShape {
  uint8_t side;
  uint8_t depth;
  uint8_t blocks;
  uint8_t run;
};

/// How C and D lie in their registers. In both, a row of a block is in consecutive lanes.
enum class SumLayout : uint8_t {
  /// Four rows take the same lanes of four registers. Such bands fill the lanes, then more
  /// registers.
  Bands,
  /// Rows fill the lanes, then more registers. The blocks of one row are side by side.
  Rows,
};

struct Factor {
  Element element;
  const Row* rows = nullptr;
  uint32_t negation = 0;  ///< The bits to invert in each register, or in a double's upper one.
};

struct MatrixProduct {
  MatrixShape shape;
  SumLayout layout = SumLayout::Bands;
  unsigned lane_count = kLanes;

  Factor a;
  Factor b;
  /// If set, A has only two of every four elements, whose places these give in two bits each.
  const Row* indexes = nullptr;
  unsigned first_index_bit = 0;

  Factor c;                    ///< Its element is also D's. One of 16 bits has a register alone.
  bool c_is_constant = false;  ///< There is only one element's worth of rows.
  bool c_is_absolute = false;
  bool high_half = false;  ///< Where such a 16-bit element is.
  Row* d = nullptr;        ///< May overlap anything.

  bool flushes_factors = false;
  bool flushes_sums = false;
  bool saturates = false;
};

/// Adds the products in the order of their index, with one rounding each, to nearest even.
void compute(const MatrixProduct& product);

}  // namespace wavestep::vgpu
