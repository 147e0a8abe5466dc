#pragma once

#include <map>

#include "engine/process/process.h"

namespace wavestep::engine {

/// For each of some inactive lanes of a halted wave, the source line at which it will come back.
/// Lanes for which that cannot be known are left out.
std::map<unsigned, symbols::SourceLine> rejoin_lines(Process& process, const target::Wave& wave,
                                                     LaneMask lanes);

}  // namespace wavestep::engine
