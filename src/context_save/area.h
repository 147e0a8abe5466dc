#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "support/address.h"

// Where a suspended queue's waves lie in its context-save area:
//
//   header | ... control stack | last record ... first record | ... | the debugger's memory
//
// The control stack has a word for each wave, and the records run down from the top in its order.
// A record is, from its lowest byte: VGPRs, AGPRs, SGPRs, hardware registers, trap temporaries and,
// in a workgroup's first wave, the LDS.

namespace wavestep::context_save {

/// gfx90a, gfx94x and gfx110x.
enum class Family : uint8_t { Cdna2, Cdna3, Rdna3 };

/// From the driver's number for a target, such as 90010.
std::optional<Family> family_of(uint32_t target_version);

/// Offsets count from the start of the area.
struct Header {
  uint32_t control_stack_offset = 0;
  uint32_t control_stack_size = 0;
  uint32_t records_end = 0;
  uint32_t records_size = 0;
  uint32_t debugger_memory_offset = 0;
  uint32_t debugger_memory_size = 0;
  uint64_t error_payload = 0;  ///< The address of a signal's value, or zero.
  uint32_t error_event = 0;
};
static_assert(sizeof(Header) == 40);

/// What a wave has been allotted. All waves of a dispatch have the same.
struct Shape {
  unsigned lanes = 0;
  unsigned vgprs = 0;
  unsigned agprs = 0;
  unsigned sgprs = 0;  ///< With the places of VCC and its like.
  unsigned shared_vgprs = 0;
  uint32_t lds_size = 0;

  bool operator==(const Shape&) const = default;
};

/// Rounds up to the hardware's granules.
Shape allot(Family family, unsigned lanes, unsigned vgprs, unsigned agprs, uint32_t lds_size);

/// Says which part of the queue's scratch memory is a wave's.
struct ScratchSlot {
  unsigned engine = 0;
  unsigned index = 0;

  bool operator==(const ScratchSlot&) const = default;
};

/// One wave in the control stack.
struct Record {
  Shape shape;
  bool is_first = false;  ///< Of its workgroup, whose waves are neighbours.
  bool is_last = false;
  std::optional<ScratchSlot> scratch;
  uint64_t begin = 0;  ///< The offset or the address of its lowest byte. All below count likewise.

  uint32_t row_size() const { return shape.lanes * sizeof(uint32_t); }
  /// The VGPRs and then the AGPRs, a row each.
  AddressRange vectors() const;
  /// What `Registers` holds.
  AddressRange scalars() const;
  /// Empty unless `is_first`.
  AddressRange lds() const;
  uint64_t size(Family family) const;

  bool operator==(const Record&) const = default;
};

/// The room that a workgroup's records take.
uint64_t workgroup_size(Family family, const Shape& shape, unsigned waves);

/// The records are in the stack's order, from the top of the area down.
std::vector<uint32_t> encode_control_stack(Family family, std::span<const Record> records);
/// Throws unless the records fill `place` exactly.
std::vector<Record> decode_control_stack(Family family, std::span<const uint32_t> words,
                                         AddressRange place);

/// How a queue's scratch memory is divided: COMPUTE_TMPRING_SIZE, as its amd_queue_t has it.
class ScratchRing {
 public:
  /// `engines` is the number of shader engines in one XCC.
  ScratchRing(Family family, unsigned engines, uint32_t tmpring_size);
  /// One in which `slot` can name so many waves.
  static ScratchRing holding(Family family, unsigned engines, uint64_t waves, uint64_t wave_size);

  uint32_t tmpring_size() const { return tmpring_size_; }
  ScratchSlot slot(unsigned wave) const;
  /// Counts from the queue's scratch_backing_memory_location. Empty if the ring makes no sense.
  AddressRange offsets_of(ScratchSlot slot) const;

 private:
  uint32_t tmpring_size_;
  unsigned waves_per_engine_ = 0;
  uint64_t wave_size_ = 0;
};

}  // namespace wavestep::context_save
