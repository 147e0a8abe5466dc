#pragma once

#include <string_view>

#include "engine/inspect/surroundings.h"
#include "target/hit_filter.h"
#include "values/expression.h"

namespace wavestep::engine {

/// A filter that drops no hit for which `condition` holds, or for which it has effects. It needs no
/// wave, and so is in place before the first comes to the site.
///
/// Each operand of the outermost `&&`s is a requirement. One that a filter cannot compute is left
/// to the engine, and one that would be an error stops the wave, so that the user hears of it.
target::HitFilter compile_filter(const Surroundings& surroundings, const Image& image,
                                 const symbols::CodeSite& site, std::string_view condition);

/// Whether a condition is false for the whole dispatch of the context's wave, by the evidence of an
/// operand of its outermost `&&`s that is the same for all its waves.
bool fails_for_dispatch(const values::Expression& condition, values::Context& context);

}  // namespace wavestep::engine
