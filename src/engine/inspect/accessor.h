#pragma once

#include <string>
#include <vector>

#include "engine/process/process.h"

namespace wavestep::engine {

/// "4 6-7 32-63"
std::string lane_ranges(LaneMask lanes);

/// Of a halted wave's innermost calls, innermost first. The user's line is never far out.
std::vector<uint64_t> return_addresses_of(Process& process, const Thread& wave);

/// The user's line at which a halted wave makes a memory access.
class AccessPlace {
 public:
  /// `pc` is in the function that the wave is in.
  AccessPlace(Process& process, const Thread& wave, uint64_t pc);

  /// "lane 6, block (1,0,0) thread (6,0,0), at k.hip:7"
  std::string describe(LaneMask lanes) const;

 private:
  Process& process_;
  target::Wave wave_;
  std::string place_;
};

}  // namespace wavestep::engine
