#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/control/controller.h"
#include "engine/history/retreat.h"
#include "engine/history/search.h"
#include "engine/history/search_progress.h"
#include "engine/observer.h"

namespace wavestep::engine {

/// One command's way through the GPU's history, in either direction, while the live program is
/// held. The work comes in pieces of a few milliseconds, between which it can be cut short.
///
/// It goes in legs. A leg's end is read off the trail of the traveller's wave, without moving; then
/// the way there is searched for breakpoints and watchpoints. As in a live step, only those of the
/// stepped wave count. A run is one leg, to the end of history.
class Journey {
 public:
  struct Parts {
    Process& process;
    BreakpointTable& breakpoints;
    Observer& observer;
    Thread host;  ///< Shown where no wave is.
    Thread home;  ///< In focus when the present was left.
  };

  /// Back, until `retreat` lands if there is one.
  Journey(const Parts& parts, const Thread& traveller, std::unique_ptr<Retreat> retreat);
  /// Forward, until `plan` is done if there is one.
  Journey(const Parts& parts, const Thread& traveller, std::optional<Plan> plan);

  /// At a stop, the recording shows its moment.
  std::optional<Stop> advance();
  /// Ends a run as far as it has come, and a step where its last leg began.
  Stop interrupt();
  /// Ends it where its last leg began.
  Stop give_up(std::string reason);

 private:
  struct Leg {
    Search search;
    target::Moment end{};
    std::optional<Stop> stop;  ///< Nothing if the plan has the next word.
  };

  Journey(const Parts& parts, const Thread& traveller, target::Heading heading);

  bool is_step() const { return retreat_ != nullptr || plan_.has_value(); }
  void set_out(target::Moment end, std::optional<Stop> stop, bool is_alone);
  void run_to_end();
  void go_to_nearest_wave();
  void follow_trail_back();
  void end_of_trail_back();
  std::optional<Stop> ask_plan();
  void follow_trail_forward();
  void end_of_trail_forward();
  std::optional<Stop> arrive();
  Stop end_of_history(target::Moment end);
  Thread thread_to_show();
  void tell_progress();

  Parts parts_;
  Process& process_;
  target::Recording& recording_;
  const target::RecordingStatus status_;
  Thread traveller_;
  target::Heading heading_;
  std::unique_ptr<Retreat> retreat_;
  std::optional<Plan> plan_;
  std::optional<Motion> motion_;

  const target::Moment start_;
  target::Moment leg_start_;
  std::optional<Leg> leg_;
  target::Moment trail_end_;               ///< How far the trail has been fetched.
  std::vector<target::Footprint> ahead_;   ///< Fetched and not yet followed, the nearest last.
  std::optional<target::Footprint> last_;  ///< The furthest that this leg has followed.
  std::optional<target::Moment> first_;    ///< And the nearest.
  SearchProgress progress_;
};

}  // namespace wavestep::engine
