#pragma once

#include <sys/types.h>

namespace wavestep::engine {

/// Whether each thread of a process sleeps until the virtual GPU or another of them wakes it.
bool waits_only_for_gpu(pid_t process);

}  // namespace wavestep::engine
