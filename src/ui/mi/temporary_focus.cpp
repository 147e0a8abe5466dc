#include "ui/mi/temporary_focus.h"

#include <utility>

namespace wavestep::mi {

engine::KnownThread thread_numbered(engine::Debugger& debugger, int64_t number) {
  const engine::KnownThread* thread =
      debugger.is_running() && std::in_range<int>(number)
          ? debugger.process().threads().find(static_cast<int>(number))
          : nullptr;
  if (thread == nullptr || !debugger.process().is_alive(*thread)) {
    fail("Invalid thread id: {}", number);
  }
  return *thread;
}

TemporaryFocus::TemporaryFocus(cli::Shell& shell, const Request::Selection& selection, bool is_kept)
    : shell_(shell), resumes_(shell.resume_count()) {
  if (!selection.thread && !selection.lane && !selection.frame) return;
  engine::Debugger& debugger = shell.debugger();
  if (!selection.thread && !debugger.is_running()) fail("No thread selected.");
  borrowed_ = selection.thread ? thread_numbered(debugger, *selection.thread) : present().thread;

  selected_ = {borrowed_, borrowed_ == present().thread && !selection.lane ? present().level : 0};
  if (const std::optional<int64_t> lane = selection.lane) {
    if (*lane < 0 || *lane >= (borrowed_.is_wave() ? borrowed_.wave.lane_count : 1)) {
      fail("Lane {} does not exist on this thread.", *lane);
    }
    selected_.thread.lane = *lane;
  }
  if (const std::optional<int64_t> level = selection.frame) {
    // Front ends name frame 0 even of a thread that runs.
    if (*level != 0 && debugger.control().is_running(borrowed_))
      fail("Selected thread is running.");
    if (*level < 0 ||
        (*level > 0 &&
         engine::View(debugger.surroundings(), selected_.thread).stack().at(*level) == nullptr)) {
      fail("Invalid frame id: {}", *level);
    }
    selected_.level = *level;
  }
  if (!is_kept) before_ = present();
  go_to(selected_);
}

TemporaryFocus::~TemporaryFocus() {
  engine::Debugger& debugger = shell_.debugger();
  if (!before_ || !debugger.is_running()) return;
  const Place now = present();
  if (now.thread != selected_.thread || now.thread.lane != selected_.thread.lane ||
      now.level != selected_.level) {
    return;
  }
  // A step follows the lane that it was asked for, and the frames that were selected are gone.
  if (shell_.resume_count() != resumes_) {
    if (!debugger.control_settings().is_non_stop || before_->thread == borrowed_) return;
  } else {
    go_to({borrowed_});
  }
  go_to(*before_);
}

TemporaryFocus::Place TemporaryFocus::present() const {
  const engine::Focus& focus = shell_.debugger().focus();
  return {focus.thread(), focus.level()};
}

void TemporaryFocus::go_to(const Place& place) {
  engine::Debugger& debugger = shell_.debugger();
  if (!debugger.process().is_alive(place.thread)) return;
  debugger.focus().select_thread(place.thread);
  debugger.focus().select_lane(place.thread.lane);
  debugger.focus().select_level(place.level);
}

}  // namespace wavestep::mi
