#pragma once

#include "engine/process/process.h"
#include "values/value.h"

namespace wavestep::engine {

/// `$_siginfo`: the signal that has stopped a host thread, under the kernel's field names. Void if
/// there is none.
values::Value signal_info(Process& process, const Thread& thread);

}  // namespace wavestep::engine
