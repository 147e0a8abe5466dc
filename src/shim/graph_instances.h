#pragma once

#include "shim/logged_call.h"

// The log's record of instantiated graphs. A launch refers to the graph as it was then, so a change
// after a launch makes a new copy.

namespace wavestep::shim {

void note_instance(const wire::Call& call, const Operands& operands);
/// For hipGraphExecUpdate, and with a node for a child graph's new parameters.
void update_instance(const wire::Call& call, const Operands& operands);
void update_node(const wire::Call& call, const Operands& operands);
void forget_instance(uint64_t handle);

/// Makes the current call the instance's next launch.
void begin_launch(uint64_t handle);
void cancel_launch(uint64_t handle);

}  // namespace wavestep::shim
