#pragma once

#include <vector>

#include "engine/stack/stack.h"
#include "values/value.h"

namespace wavestep::engine {

std::vector<const symbols::Variable*> parameters_of(const Frame& frame);
/// Innermost block first.
std::vector<const symbols::Variable*> locals_of(const Frame& frame);

/// A variable of the frame's function. Where its storage would hold garbage, it is unknown and
/// says why.
values::Value read_local(const symbols::Variable& variable, const Frame& frame);

}  // namespace wavestep::engine
