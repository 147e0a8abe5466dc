#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/breakpoints/resolver.h"
#include "engine/watch/watchpoint.h"
#include "support/lane_mask.h"
#include "target/hit_filter.h"
#include "values/expression.h"

namespace wavestep::engine {

/// What the user asks for, apart from the place.
struct BreakpointOptions {
  enum class Kind {
    Stop,
    Print,
    CatchThrow,
    CatchCatch,
    CatchRethrow,
    CatchLaunch,
    CatchHipError,
    CatchNan,
    CatchFork,
    CatchVfork,
    CatchExec,
    Watch,
    ReadWatch,
    AccessWatch,
  };

  Kind kind = Kind::Stop;
  std::string text;  ///< The place or the expression, as it was typed.
  bool is_temporary = false;
  bool is_once_per_dispatch = false;
  bool is_by_stepping = false;  ///< See `Watchpoint::needs_every_step`.
  std::string condition;
  std::optional<int> thread;
  std::string print_arguments;  ///< For `Kind::Print`: as for `printf`.

  bool is_watchpoint() const { return kind >= Kind::Watch; }
  bool is_catchpoint() const { return kind > Kind::Print && !is_watchpoint(); }
  /// The other kinds trap at their locations only to keep track of the program.
  bool stops_at_locations() const { return kind < Kind::CatchHipError; }
};

struct BreakpointLocation : CodeLocation {
  /// Parsed at the first hit. Each location has its own, because types differ between them.
  std::optional<values::Expression> condition;
  /// In GPU code: the condition as compiled when the site was first planted.
  std::optional<target::HitFilter> filter;
  std::set<target::DispatchId>
      dispatches_ruled_out;  ///< The condition is false in all their waves.
};

struct Breakpoint : BreakpointOptions {
  int number = 0;
  /// None for a process's events. A watchpoint's finds where the frame that it needs returns to.
  std::optional<Resolver> resolver;
  std::vector<BreakpointLocation> locations;  ///< Empty while it is pending.
  std::optional<Watchpoint> watch;
  bool is_enabled = true;
  /// Both count waves, not lanes.
  uint64_t hit_count = 0;
  uint64_t ignore_count = 0;
  std::set<target::DispatchId> dispatches_served;  ///< With `is_once_per_dispatch`.
  std::vector<std::string> commands;
};

/// What has happened to a watched expression.
struct WatchReport {
  Sample before;
  Sample after;
  bool is_read = false;         ///< Rather than a write.
  bool has_left_scope = false;  ///< Then the watchpoint is gone, and there are no samples.
  /// "lane 6, block (1,0,0) thread (6,0,0), at k.hip:7", or "hipMemcpy at k.hip:20". Empty for an
  /// instruction of the host, where the stop itself says as much.
  std::string accessor;
};

/// A HIP call has returned an error.
struct HipFailure {
  std::string call;  ///< "hipMalloc at k.hip:20"
  int code = 0;
  std::string name;         ///< "hipErrorOutOfMemory"
  std::string description;  ///< "out of memory"
};

/// A thread is at a breakpoint whose condition holds.
struct BreakpointHit {
  int number = 0;
  LaneMask lanes = 0;
  std::string condition;  ///< The one that was tested.
  std::string error;      ///< Why it could not be, which also stops the program.
  const symbols::Function* function = nullptr;
  std::shared_ptr<WatchReport> watch;
  std::optional<HipFailure> failure;
  std::string process_event;  ///< "forked process 4711", or "NaN from 0 / 0"

  // Filled in when the hit is reported, since a temporary breakpoint is gone after that.
  BreakpointOptions options;
  std::vector<std::string> commands;

  /// As opposed to a place, where the thread can be seen to be.
  bool is_event() const { return watch || failure || !process_event.empty(); }
};

}  // namespace wavestep::engine
