#pragma once

#include <chrono>

#include "target/gpu.h"

namespace wavestep::engine {

/// The short wait between the first wave's hit and its report.
///
/// On hardware the waves of a dispatch run side by side, so a user who stops in one finds the
/// others at the same line, with locals to look at. A few CPU cores need a moment to get them
/// there.
class Gathering {
 public:
  explicit Gathering(target::DispatchId dispatch) : dispatch_(dispatch) {}

  /// Once no wave of the dispatch can move, or they have stopped arriving.
  bool is_over(target::Gpu& gpu, size_t arrivals);

 private:
  using Clock = std::chrono::steady_clock;

  target::DispatchId dispatch_;
  size_t arrivals_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_arrival_ = start_;
};

}  // namespace wavestep::engine
