#pragma once

#include "engine/observer.h"
#include "engine/process/process.h"
#include "target/core_contents.h"

namespace wavestep::engine {

/// Gives the program the images and code objects that the process in a core had. What cannot be had
/// is left out, with a warning.
void load_core_images(Process& process, const target::Core& core, Observer& observer);

}  // namespace wavestep::engine
