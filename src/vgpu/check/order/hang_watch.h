#pragma once

#include <vector>

#include "vgpu/check/order/hangs.h"
#include "vgpu/check/order/race_detector.h"
#include "vgpu/check/order/spin.h"

namespace wavestep::vgpu {

struct WorkgroupSpins {
  struct Wave {
    Spin spin;
    uint64_t circling_since = 0;  ///< The epoch in which its present circle began.
    uint64_t stuck_in = 0;        ///< The last that has held a whole circle.
  };

  std::vector<Wave> waves;
  uint64_t declared_in = 0;
};

/// Watches the waves that one thread runs for `Hangs`.
class HangWatch {
 public:
  HangWatch(DeviceOrder& device, Hangs& hangs, RaceDetector& detector)
      : device_(device), hangs_(hangs), detector_(detector) {}

  void begin(const Workgroup& workgroup, WorkgroupSpins& spins);
  void enter(Workgroup& workgroup, WorkgroupSpins& spins, unsigned wave) {
    workgroup_ = &workgroup;
    spins_ = &spins;
    index_ = wave;
    spin_ = &spins.waves[wave].spin;
  }

  /// True if the wave is to stop.
  bool access(const Access& access) {
    if (detector_.has_polled()) spin_->note_poll();
    return spin_->is_suspect() && follow(access);
  }
  void read_clock() { spin_->acquit(); }
  void pause(StopReason reason) {
    const bool at_barrier = reason == StopReason::Barrier;
    if (!at_barrier && reason != StopReason::BudgetSpent && reason != StopReason::Yield) return;
    const Spin::News news =
        spin_->pause(workgroup_->waves[index_].state, workgroup_->lds, at_barrier, device_.machine);
    if (news != Spin::News::None) take_note(news);
  }

 private:
  bool follow(const Access& access);
  bool is_culprit() const { return hangs_.culprit() == workgroup_->wave_id(index_); }
  void take_note(Spin::News news);
  bool is_workgroup_stuck(uint64_t epoch) const;
  Waiter describe(unsigned wave, uint64_t epoch);

  DeviceOrder& device_;
  Hangs& hangs_;
  RaceDetector& detector_;

  Workgroup* workgroup_ = nullptr;
  WorkgroupSpins* spins_ = nullptr;
  unsigned index_ = 0;
  Spin* spin_ = nullptr;
};

}  // namespace wavestep::vgpu
