#pragma once

#include <optional>
#include <string>

#include "engine/program/program.h"

namespace wavestep::engine {

/// One sentence on the worst thing about a newly opened program that will hinder debugging it:
/// damage, or a lack of debug information.
std::optional<std::string> worst_flaw(const Program& program);
/// The same, but a lack of debug information does not count.
std::optional<std::string> damage_in(const Program& program);

}  // namespace wavestep::engine
