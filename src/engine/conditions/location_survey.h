#pragma once

#include <optional>

#include "engine/conditions/operand.h"
#include "engine/inspect/name_search.h"

namespace wavestep::engine {

/// Where a variable is for any wave that comes to a place in GPU code. Nothing if it is optimised
/// out altogether.
///
/// DWARF, and each compiler's habits with it, are interpreted in one place: `Module::locate`. So
/// this runs it on several made-up frames, and accepts the result if every part of it is a constant
/// or follows one register or loaded word, as GPU compilers' locations do.
std::optional<Operand> survey_variable(FilterBuilder& builder, const Image& image,
                                       const symbols::Variable& variable, const Vantage& vantage);

}  // namespace wavestep::engine
