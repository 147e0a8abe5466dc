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
  /// Each names a kernel and a variable, or else a line and an allocation: for the two sides of a
  /// race, or for the load of what was never written.
  std::vector<std::string> accesses;
};

/// Puts a finding into the user's terms, while its process still runs.
Narration narrate(Origins& origins, const findings::Finding& finding);

}  // namespace wavestep::engine
