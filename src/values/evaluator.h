#pragma once

#include "values/program.h"
#include "values/syntax.h"

namespace wavestep::values {

Value evaluate(Program& program, const Node& node);

/// `value` as a condition, which an object may be through its `operator bool`.
bool is_true(Program& program, const Value& value);

}  // namespace wavestep::values
