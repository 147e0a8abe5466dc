#pragma once

#include "target/dbgapi/platform.h"
#include "wire/debug_trap.h"

namespace wavestep::target::dbgapi {

/// The contents of a core file's note, from the driver's own snapshots, since not every version of
/// the library can make them. The library must be attached.
Bytes read_driver_state(Platform& platform, pid_t process, const wire::RuntimeInfo& runtime);

}  // namespace wavestep::target::dbgapi
