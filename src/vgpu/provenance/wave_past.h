#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "vgpu/isa/instruction.h"
#include "vgpu/isa/wave_state.h"

namespace wavestep::vgpu::provenance {

/// One instruction that a wave has executed.
struct Executed {
  uint64_t moment = 0;  ///< Just before it.
  uint64_t pc = 0;
  LaneMask exec = 0;
};

/// What a recording knows of one wave.
class WavePast {
 public:
  virtual ~WavePast() = default;

  /// Some of its instructions before a moment, the nearest first. Empty only if there are none.
  virtual std::vector<Executed> trail_before(uint64_t moment) = 0;
  /// Quick only for a short way forward from the last. The result lasts until the next call.
  virtual const WaveState& state_at(uint64_t moment) = 0;
  virtual std::optional<Instruction> decode_at(uint64_t moment, uint64_t pc) = 0;
};

/// Goes back through a wave's instructions. States are fetched in runs that grow, because a replay
/// can only go forward.
class BackwardWalk {
 public:
  BackwardWalk(WavePast& past, uint64_t before) : past_(past), position_{before} {}

  /// False at the first that is known, which stays the current one.
  bool step();

  const Executed& position() const { return position_; }
  /// Null if its code is gone.
  const Instruction* instruction();
  /// Before it.
  const WaveState& state();

 private:
  WavePast& past_;
  std::vector<Executed> trail_;
  size_t next_ = 0;
  Executed position_;
  std::map<uint64_t, std::optional<Instruction>> instructions_;
  std::vector<WaveState> states_;  ///< Those of the trail from `first_state_` on.
  size_t first_state_ = 0;
  size_t run_length_ = 16;
};

}  // namespace wavestep::vgpu::provenance
