#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "vgpu/record/pages.h"
#include "vgpu/record/workgroup_image.h"

// What a recording keeps.
//
// Time is cut into epochs, each of which can be replayed by itself in a few milliseconds. There is
// no copy of the whole device at its start. Instead each page and each workgroup has versions, made
// only for the epochs that change it, and a replay looks up the few that it needs. So the cost of
// going to a moment depends neither on how far away it is nor on how much memory is in use.

namespace wavestep::vgpu::record {

/// Names a moment. Each instruction takes one, and so does the step from one epoch to the next, in
/// which the host and the copy engines make their changes.
using Tick = uint64_t;

struct PastDispatch {
  explicit PastDispatch(const RunningDispatch& live);

  bool has_wave(uint64_t id) const {
    return id - shape.first_wave < shape.launch.workgroups() * shape.launch.waves_per_workgroup();
  }

  RunningDispatch shape;  ///< It has no workgroups.
  PrivateMemory private_memory;
  Tick began = 0;
  Tick ended = UINT64_MAX;
  EpochNumber first_epoch = 0;
  EpochNumber last_epoch = kNever;
};

/// Enough to make a workgroup again.
struct Seat {
  PastDispatch* dispatch = nullptr;
  uint64_t id = 0;  ///< As `Workgroup::id`.
  unsigned private_slot = 0;
};

/// A workgroup that runs in an epoch.
struct Participant : Seat {
  bool is_fresh = false;  ///< Otherwise it has an image for this epoch.
  bool is_new = false;    ///< No earlier epoch knows it, and it exists from `joined` on.
  Tick joined = 0;
};

/// Instructions of one wave in a row.
struct Slice {
  uint32_t participant = 0;
  uint32_t length = 0;
  uint16_t check = 0;  ///< See `PagedMemory::check_of`.
  uint8_t wave = 0;
  bool ends_by_itself = false;  ///< With a barrier, or with the wave.
};

/// Bytes that the host has stored in a page which waves had used before in the same epoch.
struct Input {
  uint64_t access = 0;  ///< The number of the access that found them.
  uint64_t address = 0;
  Bytes bytes;
  /// Only a replay can tell which instruction that was. Until one has, this may be earlier.
  Tick tick = 0;
  bool is_dated = false;
};

/// An instruction that a check had some lanes leave out.
struct Sparing {
  Tick tick = 0;
  LaneMask lanes = 0;
};

struct PageUse {
  Region* region = nullptr;
  uint64_t address = 0;
  bool is_written = false;  ///< By waves.
};

/// A write of a copy engine's or the debugger's.
struct PastCopy {
  /// One side, at the GPU's address and at the host's.
  struct Side {
    uint64_t address = 0;
    uint64_t host_address = 0;
  };

  Side to;
  std::optional<Side> from;
  uint64_t size = 0;
  bool is_debuggers = false;
};

struct Epoch {
  EpochNumber number = 0;
  Tick begin = 0;
  Tick end = 0;

  // What leads into it.
  std::vector<PastCopy> copies;
  std::vector<PageUse> host_stores;  ///< The pages with a version of the host's.

  // How it starts.
  std::vector<PastDispatch*> dispatches;
  std::shared_ptr<const std::vector<Seat>> residents;  ///< In ascending order of id.
  uint64_t code_edition = 0;

  // What happens in it.
  std::vector<Participant> participants;
  std::vector<Slice> slices;
  std::vector<Input> inputs;
  std::vector<uint64_t> clocks;
  std::vector<Sparing> sparings;
  std::vector<PageUse> touches;
  /// A last instruction, which does not count, may have moved part of its data.
  bool ends_in_fault = false;

  size_t memory = 0;  ///< Without pages.

  PastDispatch* dispatch_of(uint64_t wave) const;
  /// Of the wave's workgroup, in `participants`.
  std::optional<uint32_t> participant_with(uint64_t wave) const;
};

class History {
 public:
  /// A workgroup that has begun and not ended.
  struct Resident : Seat {
    const Workgroup* live = nullptr;
    EpochNumber joined_in = 0;
    uint32_t participant = 0;  ///< In that epoch.
  };

  History() = default;
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  // There is an epoch from the first `begin_epoch` on.
  Epoch& oldest() { return epochs_.front(); }
  Epoch& current() { return epochs_.back(); }
  Epoch& epoch(EpochNumber number) { return epochs_[number - oldest().number]; }
  /// That has the moment, which must be kept.
  Epoch& epoch_at(Tick tick);
  const std::deque<Epoch>& epochs() const { return epochs_; }
  Epoch& begin_epoch();

  PastDispatch& add_dispatch(const RunningDispatch& live);
  void end_dispatch(PastDispatch& dispatch);
  const PastDispatch* dispatch_of(uint64_t wave) const;
  /// By their first waves.
  const std::map<uint64_t, PastDispatch>& dispatches() const { return dispatches_; }
  const std::vector<PastDispatch*>& running() const { return running_; }

  Resident* find_resident(uint64_t id);
  Resident& add_resident(const Workgroup& workgroup);
  void remove_resident(uint64_t id);
  void add_image(const Resident& resident);
  /// The first that the workgroup has for this epoch or a later one. Without one, it is still as it
  /// was then.
  const WorkgroupImage* image_from(uint64_t id, EpochNumber epoch) const;

  Region& add_region(const Mapping& mapping);
  /// Those that overlap the range are gone from the next epoch on.
  void end_regions(AddressRange range);
  Region* live_region_at(uint64_t address);
  Region* region_at(uint64_t address, EpochNumber epoch);
  void add_version(Page& page, Version version);
  /// Lists the page in the current epoch, which keeps it.
  PageUse& touch(Region& region, Page& page, uint64_t address);

  /// For what has been added to the current epoch's lists.
  void charge(size_t bytes) {
    current().memory += bytes;
    memory_ += bytes;
    growth_ += bytes;
  }
  size_t memory() const { return memory_; }
  /// Whether anything that the GPU did has been dropped.
  bool has_forgotten() const { return has_forgotten_; }
  /// Since the current epoch began.
  size_t growth() const { return growth_; }
  /// Drops the oldest epochs, but never the current one, until it takes no more than this.
  void shrink_to(size_t bytes) {
    while (memory_ > bytes && epochs_.size() > 1) forget_oldest();
  }

 private:
  void forget_oldest();
  void forget_region(const Region& region);

  std::deque<Epoch> epochs_;
  std::map<uint64_t, PastDispatch> dispatches_;
  std::vector<PastDispatch*> running_;
  std::map<uint64_t, Resident> residents_;
  bool have_residents_changed_ = true;
  std::map<std::pair<uint64_t, EpochNumber>, WorkgroupImage> images_;
  std::map<uint64_t, std::unique_ptr<Region>> live_regions_;  ///< By their ends.
  std::deque<std::unique_ptr<Region>> gone_regions_;          ///< In the order of their going.
  size_t memory_ = 0;
  size_t growth_ = 0;
  bool has_forgotten_ = false;
};

}  // namespace wavestep::vgpu::record
