#pragma once

#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "vgpu/isa/observer.h"
#include "vgpu/isa/step.h"

namespace wavestep::vgpu {

struct AnnotatedInstruction : Instruction {
  RegisterSet registers;  ///< That it touches.
};

/// Shows one interpreter's instructions to its observers.
class Observation final : private AccessTap {
 public:
  explicit Observation(Execution& x) : x_(x) {}

  void set_observers(std::span<InstructionObserver* const> observers) {
    observers_.assign(observers.begin(), observers.end());
  }
  /// Call before each run.
  void attach();
  /// What the wave's next trace has to show.
  Scrutiny scrutiny() const {
    return followed_ != nullptr && followed_->any() ? Scrutiny::Values : Scrutiny::Accesses;
  }

  /// Shows any instruction and runs it, unless an observer stops the wave.
  void execute(const Instruction& in);
  /// Those that the instruction which ended the run went without.
  LaneMask take_spared_lanes() { return std::exchange(spared_, 0); }

  /// The step that goes before an instruction's own in an observed trace, if it needs one. It may
  /// run the instruction itself, and then leaves the trace.
  std::optional<Step> step_before(const Instruction& in,
                                  std::deque<AnnotatedInstruction>& storage) const;
  /// Whether the instruction's only step is `run_observed`.
  static bool needs_own_step(const Instruction& in);
  static Step* run_observed(Execution& x, Step* step);

 private:
  template <bool Accesses, bool Values>
  static Step* show_step(Execution& x, Step* step);
  /// Does what the observers have asked for, and runs the instruction unless that is to stop.
  void carry_out(const Instruction& in, Verdict verdict);

  Verdict show_values(const Instruction& in);
  Verdict show_control(const Instruction& in);
  Verdict show_accesses(const Instruction& in);
  Verdict show_scalar(const Instruction& in);
  Verdict show_flat(const Instruction& in, Addresses& addresses);
  Verdict show_private(const Instruction& in, Addresses& addresses, uint64_t base);
  Verdict show_pair(const Instruction& in, Addresses& addresses);
  Verdict show_vector(const Instruction& in, Space space, const Addresses& addresses,
                      unsigned element = 0);
  Verdict show(const Access& access);

  bool allows(Space space, const Addresses& addresses, const Transfer& transfer) override;

  Execution& x_;
  std::vector<InstructionObserver*> observers_;
  std::vector<std::pair<InstructionObserver*, const RegisterSet*>> followers_;
  const RegisterSet* followed_ = nullptr;    ///< Includes all of theirs.
  InstructionObserver* follower_ = nullptr;  ///< The first of them.
  LaneMask spared_ = 0;

  // Of the instruction whose accesses are shown as the port makes them.
  const Instruction* tapped_ = nullptr;
  Verdict tapped_verdict_ = Verdict::GoOn;
};

}  // namespace wavestep::vgpu
