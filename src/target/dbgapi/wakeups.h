#pragma once

#include <chrono>

#include "support/unique_fd.h"

namespace wavestep::target::dbgapi {

/// One descriptor that is readable when the library has news, on request, and after a delay.
class Wakeups {
 public:
  Wakeups();

  int fd() const { return all_.get(); }
  /// Until the library closes it.
  void listen_to(int notifier);

  void wake();
  /// Does nothing if the alarm is set already.
  void set_alarm(std::chrono::milliseconds delay);

  struct Causes {
    bool has_news = false;
    bool is_alarm = false;
  };
  /// Never blocks.
  Causes take();

 private:
  UniqueFd all_;
  UniqueFd requests_;
  UniqueFd alarm_;
  bool is_requested_ = false;
  bool is_alarm_set_ = false;
};

}  // namespace wavestep::target::dbgapi
