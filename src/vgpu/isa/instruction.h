#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "vgpu/isa/operation.h"

namespace wavestep::vgpu {

enum class File : uint8_t {
  // Those made of rows come first.
  Vector,
  Accumulator,
  Temporary,  ///< The interpreter's own rows, which hold modified operands.
  Scalar,
  Constant,
  Status,  ///< One bit of the STATUS register.
  None,
};

constexpr bool holds_rows(File file) { return file < File::Scalar; }

/// The part of a register that an operand stands for. The first seven are numbered as in SDWA.
enum class Select : uint8_t {
  Byte0,
  Byte1,
  Byte2,
  Byte3,
  Word0,
  Word1,
  All,
  // The two elements of a packed operand.
  LowTwice,
  HighTwice,
  Swapped,
  // A half, converted to a float.
  WidenedWord0,
  WidenedWord1,
};

/// The bits that a byte's or a word's `Select` stands for.
struct Field {
  unsigned position;
  unsigned width;
};

constexpr Field field_of(Select select) {
  const auto number = static_cast<unsigned>(select);
  return select < Select::Word0 ? Field{8 * number, 8} : Field{16 * (number - 4), 16};
}

struct Source {
  uint32_t value = 0;  ///< The register's index, or the constant.
  uint32_t high = 0;   ///< The rest of a 64-bit constant.
  File file = File::Constant;
  Select select = Select::All;
  bool sign_extend : 1 = false;
  bool absolute : 1 = false;
  bool negate : 1 = false;
  bool negate_high : 1 = false;  ///< The second element of a packed operand.

  bool is_modified() const { return select != Select::All || absolute || negate || negate_high; }
};

struct Destination {
  File file = File::None;
  uint8_t index = 0;
};

/// What becomes of the bits that a result does not fill. Numbered as in SDWA.
enum class Unused : uint8_t { Zeroed, SignExtended, Kept };

struct OutputModifiers {
  Select select = Select::All;
  Unused unused = Unused::Zeroed;
  uint8_t scale = 0;   ///< OMOD: none, times 2, times 4, halved.
  bool clamp = false;  ///< Of a floating-point result, to [0, 1].

  bool any() const { return select != Select::All || scale != 0 || clamp; }
};

/// Data-parallel primitives: the first source comes from another lane.
struct Dpp {
  static constexpr uint32_t kOff = 0xffff;
  /// DPP8: the rest of `control` names a source for each of eight lanes, in three bits.
  static constexpr uint32_t kEight = 1 << 24;

  uint32_t control = kOff;
  uint8_t row_mask : 4 = 0;
  uint8_t bank_mask : 4 = 0;
  bool zero_if_absent = false;  ///< Otherwise a lane with no source is not written.
  bool fetch_inactive = false;  ///< Otherwise an inactive lane is no source.
};

struct DualIssue;

/// A decoded instruction. Its register indexes are within the scalar file, and within the first
/// `vgprs` and `agprs` vector registers.
///
/// A memory instruction's sources are its vector address, its data, and its scalar offset or (in
/// LDS) second data.
struct Instruction {
  uint8_t dwords = 1;
  uint8_t scalar = 0;  ///< The SGPRs that take a lane mask, or that hold a base or descriptor.
  Destination destination;
  uint16_t vgprs = 0;
  uint16_t agprs = 0;
  std::array<Source, 3> sources;
  int32_t offset = 0;  ///< Of an address or a branch's target; a matrix operation's broadcasts.
  const Operation* operation = nullptr;
  bool coherent : 1 = false;    ///< Goes past the nearest cache: GLC, or on CDNA3 any scope.
  bool streaming : 1 = false;   ///< SLC or NT.
  bool to_lds : 1 = false;      ///< A load whose data goes to LDS, at M0.
  bool has_base : 1 = false;    ///< `scalar` is part of the address.
  bool has_index : 1 = false;   ///< The vector address of a buffer starts with an index.
  bool has_offset : 1 = false;  ///< It ends with an offset.
  bool vector_alu : 1 = false;
  uint8_t format = 0;  ///< Of a typed buffer instruction, numbered as in a descriptor.
  OutputModifiers output;
  Dpp dpp;
  Handler handler = nullptr;  ///< The operation's, or one that prepares the way for it.
  uint64_t address = 0;
  std::shared_ptr<const DualIssue> dual;
  /// Instructions before this one that it runs again, for the lanes that it turns on.
  std::shared_ptr<const std::vector<Instruction>> repeated;

  uint64_t next_address() const { return address + uint64_t{4} * dwords; }
};

/// The halves of a VOPD instruction. Both read their sources before either writes, so they are in
/// the order in which that makes no difference. Where there is none, `first` writes a temporary.
struct DualIssue {
  Instruction first;
  Instruction second;
  Destination postponed;  ///< Where that temporary belongs.
};

}  // namespace wavestep::vgpu
