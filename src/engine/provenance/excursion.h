#pragma once

#include "engine/process/process.h"
#include "target/recording.h"

namespace wavestep::engine {

/// Runs `search`, which may visit any moment, and leaves the GPU showing the one that it showed.
template <class Search>
void make_excursion(Process& process, target::Recording& recording, Search search) {
  const GpuHold hold(&process);
  const target::Moment now = recording.now();
  // Not a destructor's work, because going back can fail too.
  try {
    search();
  } catch (...) {
    recording.go_to(now);
    throw;
  }
  recording.go_to(now);
}

}  // namespace wavestep::engine
