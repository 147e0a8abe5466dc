#pragma once

#include <string>

#include "engine/program/program.h"
#include "findings/value_facts.h"

namespace wavestep::engine {

/// The lanes whose NaN the user is to hear of: not one that a routine makes and discards.
LaneMask lanes_that_matter(const Program& program, const findings::MadeNan& nan);

/// "NaN from 0 / 0", or "NaN in powf".
std::string describe_nan(const Program& program, const findings::MadeNan& nan, unsigned lane);

}  // namespace wavestep::engine
