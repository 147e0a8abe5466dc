#pragma once

#include <deque>
#include <optional>

#include "vgpu/record/history.h"
#include "vgpu/record/paged_memory.h"

namespace wavestep::vgpu::record {

/// The memory of live waves, and the maker of pages' versions.
///
/// Nobody sees the host store, so it is found out by comparison: of a whole page when a dispatch
/// first uses it and now and then after that, and of the very bytes before each load and atomic.
/// Stores go to the real memory at once. Waves and host thus see each other exactly as they do
/// without a recording.
///
/// Private memory is none of the host's business, and belongs to the workgroups' images. Waves
/// reach it directly.
class RecordedMemory final : public PagedMemory {
 public:
  RecordedMemory(MemoryMap& real, History& history) : real_(real), history_(history) {}

  std::optional<Window> translate(uint64_t address) override;

  using PagedMemory::begin_epoch;
  /// The history is cut down to this before each new page.
  void set_budget(size_t bytes) { budget_ = bytes; }
  /// Whose accesses come next.
  void set_wave(PastDispatch& dispatch, const WaveState& wave) {
    dispatch_ = &dispatch;
    wave_ = &wave;
  }
  bool read_code(uint64_t address, ByteSpan out);

  // For an epoch in which no wave has run.

  /// Gives a version to those of the range's pages that are known, and that the host has changed.
  void look_for_host_stores(AddressRange range);
  /// The same for a few known pages, which take turns. It dates the host's stores to pages that the
  /// next dispatch does not use, in a program that has not too many.
  void look_around();
  /// These two go around a copy. The epoch before it has no waves either.
  void keep_pages(AddressRange range);
  void take_copied_pages(AddressRange range);

  /// Null where nothing is mapped.
  Region* region_at(uint64_t address);

 private:
  using Buffer = std::array<std::byte, kPageSize>;

  Frame open(uint64_t address, bool for_writing) override;
  Loan lend(uint64_t address, size_t size, Direction direction) override;
  bool take_inputs(const Addresses& addresses, unsigned size) override;
  bool publish(const Addresses& addresses, const Transfer& store) override;
  bool publish(uint64_t address, ByteView data) override;
  bool do_atomic(uint64_t address, unsigned lane, const Transfer& atomic) override;

  std::optional<Window> private_window(uint64_t address);
  /// In place, or else in `buffer`. Null if it cannot be read.
  const std::byte* real_page(const Region& region, uint64_t address, Buffer& buffer);
  /// Makes the page's latest version what it really holds, as from `epoch`. Null if it cannot be
  /// read.
  Page* update(Region& region, uint64_t address, EpochNumber epoch);
  bool is_due_for_a_look(const Region& region, const Page& page) const;
  bool take_inputs(uint64_t address, size_t size);
  void log_inputs(uint64_t address, ByteView real);

  MemoryMap& real_;
  History& history_;
  size_t budget_ = 0;
  PastDispatch* dispatch_ = nullptr;
  const WaveState* wave_ = nullptr;
  std::deque<uint64_t> rota_;  ///< Of pages, for `look_around`.
};

}  // namespace wavestep::vgpu::record
