#pragma once

#include "shim/logged_call.h"

// The log's table of allocations.

namespace wavestep::shim {

void note_allocation(const wire::Call& call, const Operands& operands);

/// The number of the call that allocated what lives at an address, or zero.
uint64_t call_that_made(uint64_t address);

// A free has two halves. The memory lives while HIP waits for the GPU, and another thread may be
// given the same address before HIP returns. Null stands for an allocation that is not known.
wire::Allocation* begin_free(uint64_t address);
void finish_free(wire::Allocation* allocation, uint64_t site);
void cancel_free(wire::Allocation* allocation);

}  // namespace wavestep::shim
