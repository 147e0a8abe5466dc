#pragma once

#include <vector>

#include "vgpu/isa/interpreter.h"

namespace wavestep::vgpu {

/// Runs a copy of a wave, to learn what the wave will do. The copy has its own private memory and
/// LDS, faults if it writes anything else, meets no breakpoint, and is heard by nobody.
class Sandbox final : private GlobalMemory, private Gate {
 public:
  Sandbox(const Arch& arch, GlobalMemory& memory);

  /// Replaces the last copy. `wave` must stand still during the call.
  void load(const WaveState& wave, ByteView lds);
  /// Call when code may have changed.
  void forget_code() { code_.invalidate(); }

  WaveState& wave() { return wave_; }
  void observe(InstructionObserver& observer);
  /// As `Interpreter::run`.
  RunResult run(uint64_t budget) { return interpreter_.run(wave_, lds_, budget); }

 private:
  std::optional<Window> translate(uint64_t address) override;
  bool read_indirect(uint64_t address, ByteSpan out) override;
  bool write_indirect(uint64_t /*address*/, ByteView /*data*/) override { return false; }
  uint64_t shader_clock() override { return 0; }
  uint64_t real_time_clock() override { return 0; }
  void interrupt(uint32_t /*m0*/) override {}

  GlobalMemory& memory_;
  WaveState wave_;
  std::vector<Row> private_memory_;
  Bytes lds_;
  CodeCache code_;
  Interpreter interpreter_;
};

}  // namespace wavestep::vgpu
