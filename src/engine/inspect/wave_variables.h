#pragma once

#include <optional>

#include "engine/process/process.h"
#include "values/type_factory.h"

// Values that come from a wave's state, and so need no debug information.

namespace wavestep::engine {

/// `threadIdx`, `blockIdx`, `blockDim`, `gridDim` and `warpSize`. They are unavailable if `wave`
/// is null.
std::optional<values::Value> hip_builtin(std::string_view name, Process* process,
                                         const target::Wave* wave, unsigned lane,
                                         values::TypeFactory& types);

/// `$_thread`, `$_lane` and their kin, without the `$`.
std::optional<values::Value> focus_variable(std::string_view name, Process& process,
                                            const Thread& thread, unsigned lane,
                                            values::TypeFactory& types);

/// "(2,0,0)/1": the workgroup, and the wave's place in it.
std::string dispatch_position(const target::Wave& wave);
/// "[68,0,0]"
std::string work_item_position(const target::Dim3& position);

}  // namespace wavestep::engine
