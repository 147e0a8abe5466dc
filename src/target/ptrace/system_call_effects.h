#pragma once

#include <vector>

#include "target/ptrace/traced_thread.h"

namespace wavestep::target {

struct Touch {
  AddressRange range;
  bool is_write = false;
};

/// The memory that a successful call has read or written. Knows the calls that move data and the
/// everyday ones that fill in a structure.
std::vector<Touch> touched_by(const SystemCall& call, uint64_t result, const ProcessMemory& memory);

/// Includes all addresses to which a successful call has given a new mapping or protection key.
AddressRange mapped_by(const SystemCall& call, uint64_t result);

}  // namespace wavestep::target
