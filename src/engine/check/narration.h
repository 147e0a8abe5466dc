#pragma once

#include <string>

#include "engine/check/report.h"
#include "engine/launches/origins.h"
#include "findings/finding.h"

namespace wavestep::engine {

struct Narration {
  Report report;
  /// The same for findings that are one bug, such as the copies of a line in an unrolled loop.
  std::string identity;
  /// For each party, a kernel and a variable, or else a line and an allocation. The last party to a
  /// use of what was never written is its load.
  std::vector<std::string> accesses;
};

/// Puts a finding into the user's terms, while its process still runs.
Narration narrate(Origins& origins, const findings::Finding& finding);

}  // namespace wavestep::engine
