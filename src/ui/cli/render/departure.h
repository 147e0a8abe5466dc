#pragma once

#include <functional>

#include "engine/debugger.h"

namespace wavestep::cli {

class Shell;

/// Where the focus was when the program was resumed. A stop says only what has changed.
struct Departure {
  engine::KnownThread thread;
  const symbols::Function* function = nullptr;
  int64_t depth = 0;
  bool names_frame = false;  ///< Even if the step ends in the frame where it began.
  std::function<void(Shell&)> on_arrival;

  static Departure of(engine::Debugger& debugger);
};

}  // namespace wavestep::cli
