#pragma once

#include "shim/logged_call.h"

// Logs which bytes copies and fills move, so that a value can be followed through them.

namespace wavestep::shim {

/// Both after the call has succeeded.
void note_movement(const wire::Call& call, const Operands& operands);
void note_movements_of_graph(const wire::Call& launch);

}  // namespace wavestep::shim
