#pragma once

#include "engine/control/stop.h"
#include "engine/process/process.h"

namespace wavestep::engine {

/// A wave's trap or exception as the signal that ROCgdb shows for it.
Stop signal_stop(Process& process, const Thread& wave, const target::WaveStop& stop);

}  // namespace wavestep::engine
