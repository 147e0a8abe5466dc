#pragma once

#include <optional>
#include <vector>

#include "findings/value_facts.h"
#include "vgpu/provenance/wave_past.h"

namespace wavestep::vgpu::provenance {

/// Follows a value back through one wave's registers and private memory, to where the wave got it.
/// If the question is about memory, the first step is the store that put it there. Empty if the
/// wave has executed nothing that is known.
std::vector<findings::ValueStep> backtrack(WavePast& past, const findings::ValueQuestion& question);

/// The last time before a moment at which the instruction at `pc` touched a byte, and the lane.
std::optional<findings::ValueStep> last_access(WavePast& past, uint64_t pc, Address byte,
                                               uint64_t before,
                                               const std::function<void(uint64_t)>& progress);

}  // namespace wavestep::vgpu::provenance
