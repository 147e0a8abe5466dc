#pragma once

#include <array>
#include <vector>

#include "vgpu/isa/interpreter.h"
#include "vgpu/isa/row_moves.h"

namespace wavestep::vgpu {

enum class Space : uint8_t {
  Flat,  ///< Each lane's address says which of the others it is in.
  Global,
  Local,
  Private,  ///< Offsets in each lane's own memory, interleaved from a base.
};

/// The one way from instructions to memory: whatever is to watch accesses watches here.
///
/// An access happens for all its lanes or, if any would fault, for none. When the lanes lie in one
/// window, as they nearly always do, it is checked once and moved as a block. All other cases take
/// a slow path that deals with one lane and a few bytes at a time.
class MemoryPort {
 public:
  explicit MemoryPort(GlobalMemory& global) : global_(global) {}

  /// Call before each run.
  void attach(const WaveState& wave, ByteSpan lds, const Watching& watching);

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

  const Window* window_at(uint64_t address);
  /// Null unless all the bytes are in this process and may be accessed.
  std::byte* host_pointer(uint64_t address, uint64_t size, bool write);

  // The fast paths give false, having done nothing, if they do not apply.
  bool try_global(const Addresses& addresses, const Transfer& transfer);
  bool try_indirect_load(const Addresses& addresses, const Transfer& transfer);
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
  void observe_lane(const LaneAccess& access, Direction direction);
  void note(const Watch& watch, Direction direction, LaneMask lanes, uint64_t address);

  GlobalMemory& global_;
  const RowMoves moves_ = row_moves();
  ByteSpan lds_;
  AddressRange private_memory_;
  unsigned lane_count_ = kLanes;

  std::array<Window, 16> windows_;
  unsigned next_victim_ = 0;
  uint64_t revocations_ = 0;

  bool is_observed_ = false;
  bool stops_at_watches_ = true;
  WatchSet::View global_watches_;
  WatchSet::View local_watches_;
  WatchSet::View private_watches_;
  std::vector<WatchHit> hits_;

  Fault fault_;
  StopReason fault_reason_ = StopReason::MemoryFault;
};

}  // namespace wavestep::vgpu
