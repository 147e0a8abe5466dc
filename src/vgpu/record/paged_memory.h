#pragma once

#include <array>
#include <cstdint>

#include "vgpu/isa/page_lender.h"
#include "vgpu/isa/row_moves.h"
#include "vgpu/isa/surroundings.h"
#include "vgpu/record/pages.h"

namespace wavestep::vgpu::record {

/// Calls `visit(address, first lane, lanes)` for each run of lanes whose `size` bytes each follow
/// one another, in ascending order of lane, while that gives true.
template <class Visit>
bool each_run(const Addresses& addresses, unsigned size, Visit visit) {
  unsigned first = 0, count = 0;
  int64_t start = 0;
  bool goes_on = true;
  addresses.each_lane([&](unsigned lane, int64_t distance) {
    if (count != 0 && lane == first + count && distance == start + int64_t{count} * size) {
      ++count;
      return;
    }
    goes_on = goes_on && (count == 0 || visit(addresses.origin + start, first, count));
    first = lane;
    count = 1;
    start = distance;
  });
  return goes_on && visit(addresses.origin + start, first, count);
}

inline AddressRange extent_of(const Addresses& addresses, unsigned size) {
  return {addresses.origin + addresses.least, addresses.origin + addresses.greatest + size};
}

/// Global memory as recorded and replayed waves have it: images of pages, which nobody else can
/// change. So the two compute the same, whatever the host does meanwhile. What it does gets into
/// the images between epochs, and as `Input`s ahead of numbered accesses.
class PagedMemory : public GlobalMemory, protected PageLender {
 public:
  bool read_indirect(uint64_t address, ByteSpan out) final;
  bool write_indirect(uint64_t address, ByteView data) final;
  bool move_indirect(const Addresses& addresses, const Transfer& transfer) final;
  PageLender* lender() final { return this; }

  /// A digest of where the wave is, and of all the accesses so far in the epoch.
  uint16_t check_of(const WaveState& wave) const {
    return (digest_ + wave.pc + wave.exec() * 3) * kMultiplier >> 48;
  }

 protected:
  /// An open page.
  struct Frame {
    uint64_t address = 1;  ///< That of no page.
    std::byte* image = nullptr;
    std::byte* real = nullptr;  ///< Null unless it is live, and in this process.
    bool is_writable = false;
  };

  /// Null if the page cannot be reached. The result is good until the next call.
  Frame* frame_at(uint64_t address, bool for_writing) {
    Frame& frame = frames_[page_of(address) * kMultiplier >> (64 - kFrameBits)];
    if (frame.address != page_of(address) || (for_writing && !frame.is_writable)) [[unlikely]] {
      frame = open(page_of(address), for_writing);
      if (frame.image == nullptr) return nullptr;
    }
    return &frame;
  }
  /// Also null unless all the bytes are in it.
  Frame* frame_around(uint64_t address, size_t size, bool for_writing) {
    return address % kPageSize + size <= kPageSize ? frame_at(address, for_writing) : nullptr;
  }
  bool write_images(uint64_t address, ByteView data);
  /// Carries out one lane's part of an atomic on a value.
  static void apply(const Transfer& atomic, unsigned lane, std::byte* value);
  uint64_t access_number() const { return accesses_; }
  void begin_epoch();

  const RowMoves moves_ = row_moves();

 private:
  static constexpr uint64_t kMultiplier = 0x9e37'79b9'7f4a'7c15;
  static constexpr unsigned kFrameBits = 9;

  virtual Frame open(uint64_t page, bool for_writing) = 0;
  // These give false at a fault.
  /// Brings into the images what the host has stored where a load is about to look.
  virtual bool take_inputs(const Addresses& addresses, unsigned size) = 0;
  /// The images have the data of a store.
  virtual bool publish(const Addresses& /*addresses*/, const Transfer& /*store*/) { return true; }
  virtual bool publish(uint64_t /*address*/, ByteView /*data*/) { return true; }
  virtual bool do_atomic(uint64_t address, unsigned lane, const Transfer& atomic) = 0;

  void note_access(uint64_t address, uint32_t sample) final;
  const std::byte* lend_to_scalars(uint64_t address, size_t size) final;

  bool move_images(const Addresses& addresses, const Transfer& transfer);
  bool move_across_pages(const Addresses& addresses, const Transfer& transfer);

  std::array<Frame, 1U << kFrameBits> frames_;
  uint64_t accesses_ = 0;
  uint64_t digest_ = 0;
};

}  // namespace wavestep::vgpu::record
