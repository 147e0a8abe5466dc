#pragma once

#include "engine/control/stop.h"
#include "ui/cli/shell.h"

namespace wavestep::cli {

/// Where the focus was when the program was resumed. A stop says only what has changed.
struct Departure {
  engine::KnownThread thread;
  pid_t process = 0;
  const symbols::Function* function = nullptr;
  int64_t depth = 0;
  bool names_frame = false;  ///< Even if the step ends in the frame where it began.

  static Departure of(engine::Debugger& debugger);
};

void show_stop(Shell& shell, const engine::Stop& stop, const Departure& departure);

}  // namespace wavestep::cli
