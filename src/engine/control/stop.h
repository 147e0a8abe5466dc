#pragma once

#include <string>
#include <vector>

#include "engine/breakpoints/breakpoint.h"
#include "engine/process/thread.h"

namespace wavestep::engine {

/// Why the program, or in non-stop mode one thread, is no longer running.
struct Stop {
  enum class Reason {
    Breakpoint,    ///< Or a catchpoint or watchpoint.
    Signal,        ///< `code` is the signal. A wave's exceptions are signals too.
    Interrupted,   ///< By the user. `code` is SIGINT, or zero in non-stop mode.
    Finding,       ///< Of a check. `detail` is its report.
    StepEnded,     ///< Early, if there is a `detail`.
    HistoryEnded,  ///< At the start of the recording, or back in the present. `detail` says so.
    ThreadExited,  ///< The one that was being stepped, or that alone was running.
    Exited,        ///< `code` is the exit status.
    Killed,        ///< `code` is the signal.
  };

  Reason reason{};
  Thread thread;
  int code = 0;
  std::vector<BreakpointHit> hits;
  LaneMask lanes = 0;                          ///< Those that caused it, if only some did.
  std::string detail;                          ///< A sentence that says more than the signal does.
  bool is_exception = false;                   ///< The wave cannot go on.
  const symbols::Function* entered = nullptr;  ///< See `Stack`.

  bool ends_process() const { return reason == Reason::Exited || reason == Reason::Killed; }
};

/// Fills in what follows from a stop's hits.
inline void summarise_hits(Stop& stop) {
  for (const BreakpointHit& hit : stop.hits) {
    if (stop.lanes == 0 || !hit.is_event()) stop.lanes |= hit.lanes;
    if (stop.entered == nullptr) stop.entered = hit.function;
  }
}

}  // namespace wavestep::engine
