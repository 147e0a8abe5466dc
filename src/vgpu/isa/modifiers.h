#pragma once

#include "vgpu/isa/instruction.h"

namespace wavestep::vgpu {

/// Where a result waits for its output modifiers.
constexpr unsigned kResultTemporary = 6;

/// An operation's handler sees only plain operands. This gives that handler if the instruction has
/// no others, and otherwise one that works them out around it: SDWA, DPP, op_sel, abs, neg, omod,
/// clamp, and status bits as sources.
Handler handler_for(const Instruction& in);

bool is_dpp_control(unsigned control, const Arch& arch);

}  // namespace wavestep::vgpu
