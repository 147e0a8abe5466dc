#pragma once

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "findings/value_facts.h"
#include "vgpu/isa/sandbox.h"
#include "vgpu/provenance/numbers.h"

namespace wavestep::vgpu::provenance {

/// Finds what will become of a NaN, by running a copy of its wave in which it has a payload that no
/// other has. Copies and spills carry that along by themselves.
class NanFate final : private InstructionObserver {
 public:
  NanFate(const Arch& arch, GlobalMemory& memory);

  void forget_code() { sandbox_.forget_code(); }

  /// Has a copy execute the instruction at `pc`, and gives it. Null if that would stop the wave.
  /// Within a trace, the wave's own pc lags behind.
  const WaveState* rehearse(const WaveState& wave, uint64_t pc, ByteView lds);
  /// Follows some results of that instruction. A constant that a later instruction chooses counts
  /// as made there, so it is not followed past that.
  std::vector<findings::MadeNan::Use> uses_of(std::span<const Number> nans, bool is_constant);

 private:
  using Use = findings::MadeNan::Use;

  /// An instruction that is under way and has marked operands in `lanes`.
  struct Reader {
    Instruction instruction;
    LaneMask lanes = 0;
    std::vector<Number> results;
  };

  const RegisterSet* followed_registers() override { return &marked_; }
  Verdict before_instruction(Execution& x, const Instruction& in) override;
  Verdict before_access(const Access& access) override;
  void before_return(const WaveState& wave) override;
  LaneMask take_spared_lanes() override { return std::exchange(spared_, 0); }
  void after_instruction() override;

  void mark(const Number& number);
  bool is_mark(uint32_t bits) const;
  LaneMask marked_lanes(unsigned first_slot, unsigned count);
  void find_marked_operands(Execution& x, Reader& reader);
  void note(Use::Kind kind, uint64_t pc, LaneMask lanes);

  Sandbox sandbox_;
  LaneMask lanes_ = 0;  ///< Whose fate is still open.
  bool is_constant_ = false;
  bool has_narrow_marks_ = false;
  RegisterSet marked_;
  RegisterSet changing_;
  std::set<uint64_t> marked_private_;  ///< Offsets of dwords, in any lane.
  std::vector<Reader> readers_;
  LaneMask spared_ = 0;
  std::optional<Use> last_reading_;
  std::vector<Use> uses_;
};

}  // namespace wavestep::vgpu::provenance
