#pragma once

#include <string>
#include <vector>

#include "engine/launches/origins.h"
#include "support/host_mappings.h"

namespace wavestep::engine {

/// A wave at a trap or an exception, with all that a report needs to know of it.
struct Fault {
  std::vector<HostMapping> host_mappings;
  target::WaveStop stop;
  target::Wave wave;
  target::Dispatch dispatch;
  LaneMask active_lanes = 0;
  LaneMask calling_lanes = 0;  ///< Those that called the innermost function. Zero if not known.
  uint64_t pc = 0;
  std::vector<uint64_t> return_addresses;  ///< Innermost first.
  std::string instruction;                 ///< The one at the pc. Empty if there is none.

  /// Those that caused it.
  LaneMask lanes() const;
};

/// The signal that ROCgdb shows for it.
int signal_for(target::WaveStopReason reason);

/// Sentences that say what happened and where, what the address is, and who launched the kernel.
std::vector<std::string> report_fault(Origins& origins, const Fault& fault);

}  // namespace wavestep::engine
