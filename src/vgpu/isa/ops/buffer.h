#pragma once

#include "vgpu/isa/execution.h"

// Buffers: memory that is reached through a descriptor, which also says what is in range.

namespace wavestep::vgpu {

/// A buffer resource descriptor, in four SGPRs.
class BufferDescriptor {
 public:
  BufferDescriptor(const WaveState& wave, unsigned first)
      : words_(&wave.scalars[first]), is_rdna_(wave.arch->is_rdna()) {}

  uint64_t base() const { return words_[0] | uint64_t{words_[1] & 0xffff} << 32; }
  uint32_t stride() const { return words_[1] >> 16 & 0x3fff; }
  uint32_t records() const { return words_[2]; }
  bool adds_lane() const { return (words_[3] >> 23 & 1) != 0; }
  /// Numbered as in `Instruction::format`.
  unsigned format() const { return words_[3] >> 12 & (is_rdna_ ? 0x3f : 0x7f); }
  /// Three bits for each register: 0 and 1 are those constants, and 4 to 7 are channels.
  unsigned selectors() const { return words_[3] & 0xfff; }
  /// Interleaves a dword from each of 64 lanes, as gfx90a's private memory does.
  bool is_private() const {
    return !is_rdna_ && element_size() != 0 && adds_lane() && stride() == 0 && index_stride() == 64;
  }

  /// Where a byte of a record lies, from the base.
  uint64_t locate(uint32_t index, uint32_t offset) const;

  /// An access by one lane.
  struct Reach {
    bool has_index;
    uint32_t index;
    uint32_t offset;
    uint32_t scalar_offset;
    unsigned size;
  };
  /// How many of its dwords are in range, counting from the first.
  unsigned dwords_in_range(const Reach& reach) const;

 private:
  /// Zero unless the buffer is swizzled.
  unsigned element_size() const {
    const unsigned bits = words_[1] >> 30;
    if (is_rdna_) return bits == 0 ? 0 : bits == 3 ? 16 : 4;
    return bits >= 2 ? 4 : 0;
  }
  unsigned index_stride() const { return 8 << (words_[3] >> 21 & 3); }

  const uint32_t* words_;
  bool is_rdna_;
};

/// Where the lanes of an instruction fall in a buffer.
struct BufferLanes {
  /// With `all_or_nothing`, a lane that is partly out of range is wholly so.
  BufferLanes(Execution& x, const Instruction& in, unsigned size, bool all_or_nothing);

  /// Of the lanes that have `dwords` in range, of which there must be some.
  void survey(const Execution& x, unsigned dwords, Addresses& out) const {
    x.moves.survey(low, &high, by_dwords_in_range[dwords], out);
  }

  Row low{};
  Row high{};
  std::array<LaneMask, 5> by_dwords_in_range{};
};

/// Carries out an unformatted load, store or atomic on any buffer but private memory. Dwords that
/// are out of range read as zero and are not written.
void move_in_buffer(Execution& x, const Instruction& in);

}  // namespace wavestep::vgpu
