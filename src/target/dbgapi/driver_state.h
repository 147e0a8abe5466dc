#pragma once

#include "target/dbgapi/platform.h"

namespace wavestep::target::dbgapi {

/// The contents of a core file's note, from the driver's own snapshots, for the versions of the
/// library that cannot make them. The library must be attached.
Bytes read_driver_state(Platform& platform, pid_t process, uint64_t r_debug);

}  // namespace wavestep::target::dbgapi
