#pragma once

#include <memory>
#include <vector>

#include "vgpu/check/memory/marks.h"
#include "vgpu/isa/observer.h"

namespace wavestep::vgpu {

/// Which bits of a wave's registers are unknown. None is at first, and in most waves none ever is.
/// Registers are counted as in `RegisterSet`.
class RegisterShadow {
 public:
  const RegisterSet& marked() const { return marked_; }
  /// Null if all of it is known.
  const Marks* find(unsigned slot) const { return marked_[slot] ? marks_[slot].get() : nullptr; }

  void clear() { marked_.reset(); }
  void clear(unsigned slot, LaneMask lanes = kAllLanes) {
    if (!marked_[slot]) return;
    marks_[slot]->clear(lanes);
    marked_[slot] = marks_[slot]->lanes != 0;
  }
  void merge(unsigned slot, LaneMask written, const Marks& marks) {
    if ((marks.lanes & written) == 0) return clear(slot, written);
    marks_.resize(kSlotCount);
    if (!marks_[slot]) marks_[slot] = std::make_unique<Marks>();
    if (!marked_[slot]) marks_[slot]->clear(kAllLanes);
    marks_[slot]->merge(written, marks);
    marked_.set(slot);
  }

 private:
  RegisterSet marked_;
  std::vector<std::unique_ptr<Marks>> marks_;  ///< Stale where `marked_` is clear.
};

}  // namespace wavestep::vgpu
