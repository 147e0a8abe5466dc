#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "findings/value_facts.h"
#include "vgpu/device/machine.h"
#include "vgpu/device/observer.h"

namespace wavestep::vgpu::provenance {

/// Stops a wave before an instruction that makes a NaN from operands that are none, unless nothing
/// will come of it.
class NanWatch final : public Lookout {
 public:
  explicit NanWatch(Machine& machine) : machine_(machine) {}

  std::unique_ptr<TurnObserver> make_turn_observer() override;

  /// Why it has stopped this wave, if it has. Any thread may ask.
  std::optional<findings::MadeNan> take(uint64_t wave);

 private:
  class Turns;

  Machine& machine_;
  std::mutex mutex_;
  std::map<uint64_t, findings::MadeNan> made_;
};

}  // namespace wavestep::vgpu::provenance
