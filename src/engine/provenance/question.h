#pragma once

#include "engine/inspect/view.h"
#include "findings/value_facts.h"
#include "values/value.h"

namespace wavestep::engine {

/// Which bits stand for a value of the frame in `view`. Only the first two fields are set. Throws
/// unless it is one number, and lies in the program.
findings::ValueQuestion question_about(const values::Value& value, const View& view,
                                       Process& process, const KnownThread& thread);

}  // namespace wavestep::engine
