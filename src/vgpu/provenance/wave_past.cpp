#include "vgpu/provenance/wave_past.h"

#include <algorithm>

namespace wavestep::vgpu::provenance {
namespace {

constexpr size_t kMostRows = 1 << 17;  ///< In all the states that are kept: 32 MiB.

}  // namespace

bool BackwardWalk::step() {
  if (next_ == trail_.size()) {
    std::vector<Executed> earlier = past_.trail_before(position_.moment);
    if (earlier.empty()) return false;
    trail_ = std::move(earlier);
    next_ = 0;
    first_state_ = SIZE_MAX;
  }
  position_ = trail_[next_++];
  return true;
}

const Instruction* BackwardWalk::instruction() {
  const auto [entry, is_new] = instructions_.try_emplace(position_.pc);
  std::optional<Instruction>& known = entry->second;
  if (is_new) known = past_.decode_at(position_.moment, position_.pc);
  return known && (known->operation != nullptr || known->dual) ? &*known : nullptr;
}

const WaveState& BackwardWalk::state() {
  const size_t index = next_ - 1;
  if (index < first_state_ || index - first_state_ >= states_.size()) {
    first_state_ = index;
    states_.resize(std::min(run_length_, trail_.size() - index));
    for (size_t i = states_.size(); i-- != 0;)
      states_[i] = past_.state_at(trail_[index + i].moment);
    run_length_ = std::min(4 * run_length_, kMostRows / (states_.front().rows.size() + 4));
  }
  return states_[index - first_state_];
}

}  // namespace wavestep::vgpu::provenance
