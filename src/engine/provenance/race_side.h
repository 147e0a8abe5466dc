#pragma once

#include "engine/provenance/origin.h"
#include "findings/finding.h"

namespace wavestep::engine {

/// When one party to a race made its access, or the present if it is just about to. Throws if the
/// recording does not have that. The hop has no text.
Hop find_side_of_race(Process& process, target::Recording& recording, const findings::Party& party,
                      const target::Recording::Progress& progress);

}  // namespace wavestep::engine
