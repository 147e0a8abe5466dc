#pragma once

#include <optional>
#include <vector>

#include "engine/breakpoints/breakpoint_table.h"
#include "engine/control/stop.h"
#include "target/recording.h"

namespace wavestep::engine {

/// Looks through a part of history for the nearest place at which the user's breakpoints and
/// watchpoints stop the program, a short period at a time.
///
/// A replay only runs forward. So going backward, it notes all the hits of a period, and then takes
/// them from the last. Either way, conditions are tested at the moment of their hit.
class Search {
 public:
  struct Scope {
    target::Heading heading{};
    target::Moment from{};
    target::Moment to{};
    std::optional<Thread> only;  ///< The one wave that counts.
    /// The breakpoint at this moment is where the user has seen its wave already.
    std::optional<target::Moment> seen;
  };

  /// `host` is shown for what no wave of the user's has done.
  Search(Process& process, BreakpointTable& breakpoints, const Thread& host, const Scope& scope);

  /// Searches one more period. At a stop, the recording shows its moment, and otherwise any.
  std::optional<Stop> advance();
  bool is_over() const { return frontier_ == scope_.to; }
  /// Nothing stops the program between the start and this.
  target::Moment frontier() const { return frontier_; }

 private:
  struct Candidate {
    target::Moment moment{};
    Stop stop;
  };

  std::optional<Stop> search_forward(target::Period period);
  std::optional<Stop> search_backward(target::Period period);
  /// The hits of the instruction or change that comes next, which it passes if that is watched.
  Stop judge(const target::Encounter& encounter);
  void judge_access(const target::Encounter& encounter, Stop& stop);
  bool confirm(Stop& stop);
  std::optional<target::WaveId> only() const;

  Process& process_;
  target::Recording& recording_;
  BreakpointTable& breakpoints_;
  Thread host_;
  Scope scope_;
  target::Moment frontier_;
};

}  // namespace wavestep::engine
