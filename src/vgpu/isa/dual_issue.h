#pragma once

#include "vgpu/isa/instruction.h"

namespace wavestep::vgpu {

/// Makes one instruction of the halves of a VOPD encoding. It goes by the name of `x`. If either
/// half cannot run, the result stops as that half would.
Instruction issue_together(const Instruction& x, const Instruction& y);

}  // namespace wavestep::vgpu
