#pragma once

#include <cstdint>

// Under memory checks, the blocks that the HSA runtime hands out get padding at their end, and wait
// in a quarantine before it may reuse them. That is below HIP, which sees the sizes it asked for.

namespace wavestep::shim {

/// The size with its padding of the block that starts at an address, if the program has not had it
/// before. Zero otherwise. From now on it has.
uint64_t claim_block(uint64_t address);
bool is_claimed(uint64_t address);

/// Gives false if it was empty.
bool empty_quarantine();

}  // namespace wavestep::shim
