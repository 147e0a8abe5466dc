#pragma once

#include <cstdint>

#include "vgpu/isa/code_cache.h"

namespace wavestep::vgpu {

/// Whether the instruction is a load that a short loop repeats at the same address, storing
/// nothing. A compiler would have moved a plain load out of such a loop. It also holds for the copy
/// of that load which a compiler puts before the loop.
bool is_poll(const CodeCache& code, uint64_t pc);

}  // namespace wavestep::vgpu
