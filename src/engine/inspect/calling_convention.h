#pragma once

#include <optional>
#include <span>

#include "engine/inspect/surroundings.h"
#include "values/context.h"

namespace wavestep::engine {

/// What a function has just returned to this lane. Nothing if the calling convention does not
/// leave that to be found.
std::optional<values::Value> returned_value(const symbols::Type* type, Process& process,
                                            const Thread& thread, unsigned lane);

/// Calls a function on a host thread, by the System V x86-64 ABI, and then puts the thread back as
/// it was. See `values::Context::call`.
values::Value call_host_function(const Surroundings& surroundings, const Thread& thread,
                                 uint64_t entry, const symbols::Type* type,
                                 std::span<const values::Value> arguments,
                                 values::Context& context);

}  // namespace wavestep::engine
