#pragma once

#include <memory>
#include <optional>

#include "engine/control/steps.h"
#include "target/recording.h"

// The controllers behind the reverse stepping commands.

namespace wavestep::engine {

/// Where a step back ends.
struct Landing {
  target::Moment moment{};
  const symbols::Function* entered = nullptr;  ///< See `Stack`.
};

/// One way of stepping back. It moves nothing: it is shown the instructions that its wave has
/// executed, the latest first, until it knows where to land.
class Retreat {
 public:
  virtual ~Retreat() = default;

  virtual std::optional<Landing> consider(const target::Footprint& footprint) = 0;
  /// Its choice if the wave has executed nothing before what it was shown.
  virtual std::optional<Landing> best_so_far() const { return std::nullopt; }
  /// Whether it only changes how the wave's place is shown.
  virtual bool stays() const { return false; }
};

// A host thread has no past, so from there each of these goes to the GPU's last instruction.

/// Any step back from a wave that has ended.
std::unique_ptr<Retreat> to_last_instruction();
/// `reverse-stepi` and `reverse-nexti`.
std::unique_ptr<Retreat> step_instruction_back(Stack& stack, Calls calls);
/// `reverse-step` and `reverse-next`.
std::unique_ptr<Retreat> step_line_back(Stack& stack, Calls calls);
/// `reverse-finish`. Throws unless `frame` is a wave's, and has a caller.
std::unique_ptr<Retreat> back_to_call(Stack& stack, const Frame& frame);

}  // namespace wavestep::engine
