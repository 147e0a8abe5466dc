#pragma once

#include <cstdint>
#include <vector>

#include "vgpu/device/machine.h"
#include "vgpu/isa/interpreter.h"

namespace wavestep::vgpu {

/// Finds where the lanes that are off in a halted wave will come back, by running a copy of it.
///
/// Compilers keep such lanes in saved masks, which only scalar code touches. So the copy runs with
/// every other lane off, which skips their branches and ends their loops, until its lane comes on.
/// It has its own private memory and LDS, cannot write anything else, and is heard by nobody.
class Forecast final : private GlobalMemory, private Gate {
 public:
  Forecast(Machine& machine, const WaveState& wave, ByteView lds);

  /// The address of the instruction that turns the lane on, then those of the next few that the
  /// lane executes. Empty if it does not come back, or if that cannot be found out.
  std::vector<uint64_t> path_of(unsigned lane);

 private:
  std::optional<uint64_t> run_until_on(WaveState& wave, unsigned lane);
  bool step(WaveState& wave);

  std::optional<Window> translate(uint64_t address) override;
  bool read_indirect(uint64_t address, ByteSpan out) override;
  bool write_indirect(uint64_t /*address*/, ByteView /*data*/) override { return false; }
  uint64_t shader_clock() override { return 0; }
  uint64_t real_time_clock() override { return 0; }
  void interrupt(uint32_t /*m0*/) override {}

  Machine& machine_;
  const WaveState& original_;
  ByteView original_lds_;
  std::vector<Row> private_memory_;
  Bytes lds_;
  CodeCache code_;  ///< Its own, which has no breakpoints.
  Interpreter interpreter_;
};

}  // namespace wavestep::vgpu
