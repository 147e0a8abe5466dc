#include "engine/history/search_progress.h"

#include <algorithm>

#include "support/format.h"

namespace wavestep::engine {
namespace {

using target::Heading;
using target::Moment;

constexpr std::chrono::seconds kTimeBetweenReports{1};

uint64_t distance(Moment one, Moment other) {
  return static_cast<uint64_t>(std::max(one, other)) - static_cast<uint64_t>(std::min(one, other));
}

Moment end_of(target::Recording& recording, Heading heading) {
  const target::RecordingStatus status = recording.status().value();
  return heading == Heading::Backward ? status.kept.begin : status.kept.end;
}

}  // namespace

SearchProgress::SearchProgress(target::Recording& recording, Heading heading)
    : heading_(heading),
      start_(recording.now()),
      end_(end_of(recording, heading)),
      next_report_(Clock::now() + kTimeBetweenReports) {}

std::optional<std::string> SearchProgress::report(Moment reached) {
  if (Clock::now() < next_report_) return std::nullopt;
  next_report_ = Clock::now() + kTimeBetweenReports;
  reached = std::clamp(reached, std::min(start_, end_), std::max(start_, end_));
  return strfmt("[Searched {}% of the history {}]",
                100 * distance(start_, reached) / std::max<uint64_t>(distance(start_, end_), 1),
                heading_ == Heading::Backward ? "before here" : "ahead");
}

}  // namespace wavestep::engine
