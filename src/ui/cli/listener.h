#pragma once

#include <string_view>

#include "engine/control/stop.h"
#include "values/value.h"

namespace wavestep::cli {

/// A front end that drives a `Shell` for an editor, and must never be kept waiting.
///
/// While one listens, a command that runs the program returns as soon as it has resumed it, and the
/// stop is told from `Shell::serve_in_background`. Only the lines of a script wait for their stops.
class Listener {
 public:
  virtual ~Listener() = default;

  /// Whether the editor is not there yet, so that commands may wait as they do at the prompt.
  virtual bool has_time() const { return false; }
  /// `thread` is the one that the command was about. Others may run too.
  virtual void resumed(const engine::Thread& thread) = 0;
  /// Whether a stop is to be printed, as at the prompt.
  virtual bool wants_text_of(const engine::Stop& /*stop*/) { return true; }
  /// The stop has been printed, and its breakpoints' commands are still to run. Of a counted step,
  /// only the last stop is told.
  virtual void stopped(const engine::Stop& stop) = 0;
  /// A command has gone to another moment of the history, without running there.
  virtual void travelled(const engine::Thread& thread) {
    resumed(thread);
    stopped({engine::Stop::Reason::StepEnded, thread});
  }
  /// What `finish` found, which is now `$history_number`. It comes just before `stopped`.
  virtual void returned(size_t /*history_number*/, const values::Value& /*value*/) {}
};

}  // namespace wavestep::cli
