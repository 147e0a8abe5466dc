#pragma once

#include <cstdint>
#include <vector>

#include "vgpu/device/machine.h"
#include "vgpu/isa/sandbox.h"

namespace wavestep::vgpu {

/// Finds where the lanes that are off in a halted wave will come back, by running a copy of it.
///
/// Compilers keep such lanes in saved masks, which only scalar code touches. So the copy runs with
/// every other lane off, which skips their branches and ends their loops, until its lane comes on.
class Forecast {
 public:
  Forecast(Machine& machine, const WaveState& wave, ByteView lds);

  /// The address of the instruction that turns the lane on, then those of the next few that the
  /// lane executes. Empty if it does not come back, or if that cannot be found out.
  std::vector<uint64_t> path_of(unsigned lane);

 private:
  std::optional<uint64_t> run_until_on(WaveState& wave, unsigned lane);
  bool step() { return sandbox_.run(1).reason <= StopReason::Yield; }

  Machine& machine_;
  const WaveState& original_;
  ByteView original_lds_;
  Sandbox sandbox_;
};

}  // namespace wavestep::vgpu
