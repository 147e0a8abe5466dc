#pragma once

#include <cstdint>
#include <set>

#include "vgpu/isa/code_cache.h"

namespace wavestep::vgpu::record {

/// Makes these its only breakpoints.
inline void plant(CodeCache& code, const std::set<uint64_t>& breakpoints) {
  for (const uint64_t address : code.state().breakpoints) {
    if (!breakpoints.contains(address)) code.remove_breakpoint(address);
  }
  for (const uint64_t address : breakpoints) code.insert_breakpoint(address);
}

}  // namespace wavestep::vgpu::record
