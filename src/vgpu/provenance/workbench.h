#pragma once

#include <array>
#include <vector>

#include "vgpu/isa/observation.h"
#include "vgpu/provenance/numbers.h"

namespace wavestep::vgpu::provenance {

/// A plain instruction and the state in which it runs.
struct Trial {
  Instruction instruction;
  WaveState before;
};

/// One of a memory instruction's accesses. See `Access`.
struct Touch {
  Space space = Space::Global;
  Direction direction = Direction::Load;
  unsigned size = 0;
  LaneMask lanes = 0;
  std::array<uint64_t, kLanes> addresses{};
  std::optional<unsigned> filled;  ///< The slot of the first register that it loads.
  std::optional<unsigned> stored;  ///< Likewise, from which it takes its data.
};

/// Finds out what single instructions do by trying them, away from any memory. So it needs no rule
/// for each way in which an instruction can move bits.
class Workbench final : private GlobalMemory, private Gate, private InstructionObserver {
 public:
  Workbench();

  /// The plain instructions that one comes to, the last first. `are_concurrent` if none sees
  /// another's results.
  struct Parts {
    std::vector<Trial> trials;
    bool are_concurrent = true;
  };
  Parts parts_of(const Instruction& in, const WaveState& before);

  std::vector<Touch> touches_of(const Trial& trial);

  // For instructions that touch no memory.

  /// The state after it. It lasts until the next call.
  const WaveState& run(const Trial& trial);
  /// The cell whose bits it passes to `target`, which is that itself if it leaves them alone.
  /// Nothing if it computes them or takes them from a constant.
  std::optional<Cell> source_of(const Trial& trial, const Cell& target);
  std::vector<Operand> operands_of(const Trial& trial, const Number& result);
  /// Of those operands, which are NaNs or infinities, the first that alone makes the result one.
  std::optional<Operand> decisive(const Trial& trial, const Number& result,
                                  std::span<const Operand> specials);

 private:
  void load(const WaveState& state);
  void execute(const Instruction& in);
  bool passes(const Trial& trial, const Cell& source, const Cell& target, uint32_t bits);

  Verdict before_access(const Access& access) override;
  std::optional<Window> translate(uint64_t /*address*/) override { return std::nullopt; }
  bool read_indirect(uint64_t /*address*/, ByteSpan /*out*/) override { return false; }
  bool write_indirect(uint64_t /*address*/, ByteView /*data*/) override { return false; }
  uint64_t shader_clock() override { return 0; }
  uint64_t real_time_clock() override { return 0; }
  void interrupt(uint32_t /*m0*/) override {}

  WaveState wave_;
  Execution x_{*this, *this};
  Observation observation_{x_};
  std::vector<Touch> touches_;
};

}  // namespace wavestep::vgpu::provenance
