#pragma once

#include <optional>

#include "vgpu/isa/step.h"

namespace wavestep::vgpu {

/// The step for a plain load or store, if it has one. It deals with the usual patterns of addresses
/// in memory that is cleared for it, and leaves all else to the instruction's handler.
std::optional<Step> memory_step(const Instruction& in);

}  // namespace wavestep::vgpu
