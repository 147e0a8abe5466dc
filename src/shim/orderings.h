#pragma once

#include "shim/logged_call.h"

// What a logged call adds to `HipLog::orderings`, unless a graph captures it.

namespace wavestep::shim {

/// For this thread's current call, before HIP sees it.
void order_before(const char* function, const Operands& operands);
/// After it has succeeded.
void order_after(const char* function, wire::CallKind kind, const Operands& operands);

}  // namespace wavestep::shim
