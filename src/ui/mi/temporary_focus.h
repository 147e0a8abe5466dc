#pragma once

#include <optional>

#include "ui/cli/shell.h"
#include "ui/mi/request.h"

namespace wavestep::mi {

/// Throws unless there is a live thread with that number.
engine::KnownThread thread_numbered(engine::Debugger& debugger, int64_t number);

/// Selects what `--thread`, `--lane` and `--frame` name for the length of one command. If the
/// command moves the focus itself, as `lane 5` at the console does, it stays there.
class TemporaryFocus {
 public:
  /// With `is_kept`, the selection is what the command is for.
  TemporaryFocus(cli::Shell& shell, const Request::Selection& selection, bool is_kept);
  TemporaryFocus(const TemporaryFocus&) = delete;
  TemporaryFocus& operator=(const TemporaryFocus&) = delete;
  ~TemporaryFocus();

 private:
  struct Place {
    engine::KnownThread thread;
    size_t level = 0;
  };

  Place present() const;
  void go_to(const Place& place);

  cli::Shell& shell_;
  std::optional<Place> before_;
  engine::KnownThread borrowed_;  ///< With the lane that it had.
  Place selected_;
  uint64_t resumes_ = 0;
};

}  // namespace wavestep::mi
