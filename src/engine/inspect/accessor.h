#pragma once

#include <string>

#include "engine/process/process.h"

namespace wavestep::engine {

/// "4 6-7 32-63"
std::string lane_ranges(LaneMask lanes);

/// The user's line at which a halted wave is about to make a memory access.
class AccessPlace {
 public:
  AccessPlace(Process& process, const Thread& wave);

  /// "lane 6, block (1,0,0) thread (6,0,0), at k.hip:7"
  std::string describe(LaneMask lanes) const;

 private:
  Process& process_;
  target::Wave wave_;
  uint64_t pc_ = 0;
  symbols::SourceLine source_;
};

}  // namespace wavestep::engine
