#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "target/recording.h"

namespace wavestep::engine {

/// Says how far a search of the history has come, once a second.
class SearchProgress {
 public:
  /// The search starts at the moment that the recording shows.
  SearchProgress(target::Recording& recording, target::Heading heading);

  /// Nothing until a report is due.
  std::optional<std::string> report(target::Moment reached);

 private:
  using Clock = std::chrono::steady_clock;

  target::Heading heading_;
  target::Moment start_;
  target::Moment end_;
  Clock::time_point next_report_;
};

}  // namespace wavestep::engine
