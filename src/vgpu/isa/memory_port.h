#pragma once

#include <array>
#include <vector>

#include "vgpu/isa/page_lender.h"
#include "vgpu/isa/row_moves.h"
#include "vgpu/isa/stop_reason.h"
#include "vgpu/isa/surroundings.h"
#include "vgpu/isa/watches.h"

namespace wavestep::vgpu {

enum class Space : uint8_t {
  Flat,  ///< Each lane's address says which of the others it is in.
  Global,
  Local,
  Private,  ///< Offsets in each lane's own memory, interleaved from a base.
};

/// Never `Flat`.
Space space_of(uint64_t flat_address);
/// The memory that all the lanes lie in, close together. `Flat` if there is none.
Space common_space(Space named, const Addresses& addresses);

/// Is asked before each access that goes through the port.
class AccessTap {
 public:
  /// False stops the wave.
  virtual bool allows(Space space, const Addresses& addresses, const Transfer& transfer) = 0;

 protected:
  ~AccessTap() = default;
};

/// A stretch of memory where an access can neither fault nor touch a watch.
struct Clearing {
  /// Null unless all the bytes are in it, and it is in one piece in this process.
  std::byte* find(uint64_t address, uint64_t count) const {
    const uint64_t offset = address - begin;
    if (offset >= size || count > size - offset) return nullptr;
    if (host == nullptr) __builtin_unreachable();
    return host + offset;
  }
  bool has_paged(uint64_t address, uint64_t count) const {
    const uint64_t offset = address - begin;
    return offset < paged_size && count <= paged_size - offset;
  }

  uint64_t begin = 0;
  uint64_t size = 0;
  std::byte* host = nullptr;
  uint64_t paged_size = 0;  ///< In place of those two, where a `PageLender` has the bytes.
  // For prefetching.
  uintptr_t last_access = 0;
  uintptr_t last_stride = 0;
};

/// The one way from instructions to memory: whatever is to watch accesses watches here.
///
/// An access happens for all its lanes or, if any would fault, for none. When the lanes lie in one
/// window, as they nearly always do, it is checked once and moved as a block. All other cases take
/// a slow path that deals with one lane and a few bytes at a time. Steps go round it only
/// within the clearings that it gives them.
class MemoryPort {
 public:
  explicit MemoryPort(GlobalMemory& global) : global_(global), lender_(global.lender()) {}

  /// Call before each run.
  void attach(ByteSpan lds, const Watching& watching) {
    lds_ = lds;
    local_.host = lds.data();
    local_.size = lds.size();
    if (global_.revocations() != revocations_) [[unlikely]]
      forget_windows();
    if (watching.set != nullptr || watches_ != nullptr) [[unlikely]]
      adopt(watching);
  }
  /// Then this, for each wave of the run.
  void enter(const WaveState& wave, uint64_t id) {
    private_memory_ = wave.private_memory;
    lane_count_ = wave.lane_count;
    if (watches_ != nullptr) [[unlikely]]
      private_watches_ = watches_->private_to(id);
  }

  /// Each step that accesses global memory has a site, which it may share with others.
  Clearing& clearing(uint8_t site, Direction direction) {
    return clearings_[site][direction == Direction::Load ? 0 : 1];
  }
  /// Makes a site's clearing the one around `address`, if there is one.
  void clear(uint8_t site, Direction direction, uint64_t address) {
    clearing(site, direction) = clearing_around(address, direction);
  }
  /// Not null if any clearing is paged.
  PageLender* lender() const { return lender_; }
  const Clearing& local() const { return local_; }
  /// For global addresses in the wave's private memory.
  std::byte* find_private(uint64_t address, uint64_t size) const {
    const bool is_own = private_memory_.contains(address) && size <= private_memory_.end - address;
    return is_own && private_watches_.empty() ? private_.find(address, size) : nullptr;
  }
  void clear_private() { private_ = clearing_around(private_memory_.begin, Direction::Atomic); }

  /// These give false at a fault, or at a watch that stops the wave.
  bool access(Space space, const Addresses& addresses, const Transfer& transfer,
              uint64_t private_base);
  /// Only checks, for an instruction that takes several accesses.
  bool permits(Space space, const Addresses& addresses, const Transfer& transfer,
               uint64_t private_base);
  /// Whether LDS accesses need `permits`, although they cannot fault.
  bool watches_local() const { return !local_watches_.empty(); }
  /// For the scalar unit. `lanes` are those to blame.
  bool load_scalars(uint64_t address, std::span<uint32_t> out, LaneMask lanes);

  void set_tap(AccessTap* tap) { tap_ = tap; }
  /// Null unless all the bytes are global or local ones in this process.
  const std::byte* peek(Space space, AddressRange range);

  const Fault& fault() const { return fault_; }
  StopReason fault_reason() const { return fault_reason_; }
  std::span<const WatchHit> watch_hits() const { return hits_; }

 private:
  /// Up to a dword of one lane's access, with apertures and interleaving worked out.
  struct Fragment {
    Space space;        ///< Not `Flat`.
    uint64_t address;   ///< Global, unless the space is `Local`.
    unsigned position;  ///< In the lane's data.
    unsigned size;
  };
  struct LaneAccess {
    LaneAccess(Space named, const Addresses& addresses, unsigned number, unsigned bytes,
               uint64_t base);

    uint64_t address;
    Space space;  ///< Not `Flat`.
    unsigned lane;
    unsigned size;
    uint64_t private_base;
  };

  void forget_windows();
  void forget_clearings();
  void adopt(const Watching& watching);
  Clearing clearing_around(uint64_t address, Direction direction);

  const Window* window_at(uint64_t address);
  /// Null unless all the bytes are in this process and may be accessed.
  std::byte* host_pointer(uint64_t address, uint64_t size, bool write);

  // The fast paths give false, having done nothing, if they do not apply.
  bool try_global(const Addresses& addresses, const Transfer& transfer);
  bool try_indirect(const Addresses& addresses, const Transfer& transfer);
  bool try_local(const Addresses& addresses, const Transfer& transfer);
  bool try_private(const Addresses& addresses, const Transfer& transfer, uint64_t base);
  void move(const Block& block, const Transfer& transfer) const;

  bool is_valid(Space space, const Addresses& addresses, const Transfer& transfer,
                uint64_t private_base);
  bool access_each_lane(Space space, const Addresses& addresses, const Transfer& transfer,
                        uint64_t private_base);
  template <class Visit>
  bool each_fragment(const LaneAccess& access, Visit visit) const;
  bool check(const LaneAccess& access, Direction direction);
  bool copy(const LaneAccess& access, ByteSpan bytes, bool write);
  bool move_lane(const LaneAccess& access, const Transfer& transfer);
  bool blame(unsigned lane, Fault fault, StopReason reason = StopReason::MemoryFault);

  // These add to `hits_`, and give false if the wave is to stop.
  bool observe(Space space, const Addresses& addresses, const Transfer& transfer,
               uint64_t private_base);
  bool goes_on();
  bool passes_tap(Space space, const Addresses& addresses, const Transfer& transfer);
  void observe_lane(const LaneAccess& access, Direction direction);
  void note(const Watch& watch, Direction direction, LaneMask lanes, uint64_t address);

  GlobalMemory& global_;
  PageLender* const lender_;
  const RowMoves moves_ = row_moves();
  ByteSpan lds_;
  AddressRange private_memory_;
  unsigned lane_count_ = kLanes;

  std::array<Window, 16> windows_;
  unsigned next_victim_ = 0;
  uint64_t revocations_ = 0;

  Clearing local_;
  Clearing private_;
  std::array<std::array<Clearing, 2>, 256> clearings_;
  uint64_t cleared_of_ = 0;  ///< The serial of the last set of watches.

  AccessTap* tap_ = nullptr;
  const WatchSet* watches_ = nullptr;
  bool stops_at_watches_ = true;
  WatchSet::View global_watches_;
  WatchSet::View local_watches_;
  WatchSet::View private_watches_;
  std::vector<WatchHit> hits_;

  Fault fault_;
  StopReason fault_reason_ = StopReason::MemoryFault;
};

}  // namespace wavestep::vgpu
