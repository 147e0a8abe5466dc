#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "vgpu/check/order/line.h"
#include "vgpu/check/order/spin_lock.h"

namespace wavestep::vgpu {

/// What the waves of one dispatch have released, and when.
///
/// In place of a vector clock a wave has one number, the latest time that it has acquired. It is
/// taken to know all that anyone had released by then. That is never less than it truly knows, and
/// is more only where both sides have synchronised, but not with each other.
class Releases {
  /// Of one wave, or of what one workgroup did before a barrier.
  struct History {
    Time add(Time covered, Time now);
    bool covers(Time access, Time acquired) const;

    Time earlier = 0;  ///< Accesses up to this time were released, it is forgotten when.
    Time latest = 0;   ///< And those up to this one...
    Time at = 0;       ///< ...then.
  };

 public:
  /// The histories of some workgroups in a row. Made when one of them first releases.
  struct Block {
    SpinLock lock;
    std::vector<History> histories;
  };

  void set_waves_per_workgroup(unsigned waves) { waves_per_workgroup_ = waves; }

  Block& block_of(uint32_t wave);
  /// Releases the wave's accesses up to `own`, and its workgroup's up to `others`. Gives the time
  /// from which that is known, which is `now` unless it was before.
  Time add(Block& block, uint32_t wave, Time own, Time others, Time now) const;
  /// `is_from_outside`: whoever asks is in another workgroup.
  bool cover(const Stamp& access, Time acquired, bool is_from_outside);

 private:
  static constexpr uint32_t kBlockWorkgroups = 16;

  uint32_t block_number(uint32_t wave) const {
    return wave / waves_per_workgroup_ / kBlockWorkgroups;
  }
  /// The wave's and its workgroup's.
  std::pair<History&, History&> histories_of(Block& block, uint32_t wave) const;

  unsigned waves_per_workgroup_ = 1;
  SpinLock lock_;
  std::unordered_map<uint32_t, Block> blocks_;
};

}  // namespace wavestep::vgpu
