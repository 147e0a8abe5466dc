#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "vgpu/check/order/order_state.h"

namespace wavestep::vgpu {

/// Records the accesses that one thread carries out, and follows happens-before between them.
class RaceDetector {
 public:
  explicit RaceDetector(DeviceOrder& device);
  RaceDetector(const RaceDetector&) = delete;
  RaceDetector& operator=(const RaceDetector&) = delete;
  ~RaceDetector();

  static void begin(const Workgroup& workgroup, WorkgroupOrder& order);
  static void pass_barrier(WorkgroupOrder& order);

  void enter(const Workgroup& workgroup, WorkgroupOrder& order, unsigned wave);
  /// Global or local. True if the wave is to stop.
  bool access(const Access& access);
  void fence(const Instruction& in);
  /// The wave's last access is done.
  void complete() {
    slot_.end();
    if (is_acquiring_) acquire_what_was_read();
  }

  /// Whether that was a load or an atomic that may be waiting for something.
  bool has_polled() const {
    return stamp_.kind == AccessKind::SyncRead || stamp_.kind == AccessKind::Attempt;
  }

  /// For a copy that no wave makes.
  void copy(Work& work, uint64_t to, uint64_t from, uint64_t size);

  /// Of global memory, or of the present workgroup's LDS since its last barrier.
  std::optional<Stamp> last_writer(Address address);

 private:
  /// An earlier access that is not ordered with the present one.
  struct Encounter {
    Stamp earlier;
    Piece piece;  ///< The present one's, with only the bytes that they share.
  };
  struct KnownOrder {
    uint32_t earlier = 0, later = 0;
    bool holds = false;
  };

  // race_detector.cpp
  bool is_volatile_array(const Access& access, const Site& site);
  AccessKind classify(const Access& access, Site& site);
  Time tick(Time least);
  void release(Time time);
  void release_locally();
  void acquire(Time time);
  void acquire_from(const Stamp& write);
  /// Makes a release, in hindsight, of what looked like any other store. Gives its time.
  Time publish(const Stamp& flag);
  void acquire_what_was_read();
  void transfer(AddressRange range, AccessKind kind);
  template <class EachPiece>
  void record_globally(EachPiece each_piece);
  void record_locally(const Access& access);
  void record(Line& line, const Piece& piece);
  bool is_ordered(const Stamp& earlier, uint64_t address);
  bool is_released(const Stamp& earlier);
  bool follows_work(uint32_t earlier, uint64_t address);
  void meet_host(const Access& access, Site& site);

  // race_verdicts.cpp
  /// `access` is null for a copy that no wave makes.
  bool judge_encounters(const Access* access, bool acquires);
  bool is_race(const Encounter& encounter, const Access* access, uint64_t rewritten);
  bool read_races_with(const Stamp& read, const Stamp& write, bool is_local);
  bool stores_race(const Stamp& earlier, const Access* access);
  bool stores_same_value(const Encounter& encounter, const Access& access);
  void mark_as_rewritten(const Piece& piece, Space space);
  /// Null for a transfer.
  Site* site_of(const Stamp& access);
  bool synchronises(const Stamp& access);
  bool report(const Encounter& encounter, const Access* access);

  DeviceOrder& device_;
  const bool reports_;
  Sites::Cursor sites_;
  GlobalShadow::Cursor pages_;
  StoresUnderWay::Slot& slot_;
  std::array<KnownOrder, 256> known_orders_;

  // The wave that runs. A transfer has only a work.
  Work* work_ = nullptr;
  WorkgroupOrder* workgroup_ = nullptr;
  WaveOrder* wave_ = nullptr;
  unsigned index_ = 0;
  uint64_t wave_id_ = 0;

  // The access that it makes.
  Stamp stamp_;
  bool touches_host_ = false;
  bool touches_unknown_ = false;  ///< Memory without a shadow.
  std::vector<Encounter> encounters_;
  /// Another thread may write between this call and the load, so a wave acquires afterwards.
  bool is_acquiring_ = false;
  std::vector<Piece> acquired_pieces_;
  /// For each finding, the lanes that have been counted.
  std::vector<std::pair<std::atomic<uint64_t>*, LaneMask>> counted_;
};

}  // namespace wavestep::vgpu
