#pragma once

#include <memory>
#include <vector>

#include "engine/control/controller.h"

// The controllers behind the stepping commands. Those that take a frame throw `Error` if they
// cannot start from it.

namespace wavestep::engine {

enum class Calls { Enter, PassOver };

/// Whether `step` shows the function's lines.
bool is_worth_entering(const symbols::Function* function);
/// Whether `inner` is `outer`, or a call inlined into it.
bool is_within(const symbols::Function* inner, const symbols::Function* outer);

/// `stepi` and `nexti`.
std::unique_ptr<Controller> step_instruction(Calls calls);

/// `step` and `next`.
std::unique_ptr<Controller> step_line(Calls calls);
/// `until`: like `next`, but a jump back is no reason to stop.
std::unique_ptr<Controller> step_line_forward();

/// `finish`.
std::unique_ptr<Controller> leave_frame(Stack& stack, const Frame& frame);
/// Out of the real call that `frame` belongs to.
std::unique_ptr<Controller> return_from(Stack& stack, const Frame& frame);

/// `advance` and `until LOCATION`: to one of `addresses`, or else out of `frame`. With
/// `Calls::PassOver`, reaching one in a call that `frame` makes does not count.
std::unique_ptr<Controller> run_to(Stack& stack, const Frame& frame,
                                   const std::vector<uint64_t>& addresses, Calls calls);

/// Until the focused lane takes part again.
std::unique_ptr<Controller> await_lane();

}  // namespace wavestep::engine
