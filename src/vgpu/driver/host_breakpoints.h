#pragma once

#include <sys/types.h>

namespace wavestep::vgpu {

/// Takes out the int3s that a debugger has left in a process's code, wherever the code's file has
/// another byte. Otherwise the first that it came to would end the process.
void remove_host_breakpoints(pid_t process);

}  // namespace wavestep::vgpu
