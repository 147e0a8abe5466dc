#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/check/reports.h"

namespace wavestep {

/// While it lives, says now and then on standard error how far a check has come.
class CheckProgress {
 public:
  explicit CheckProgress(engine::Reports& reports);

 private:
  void show(engine::Reports& reports, const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::jthread thread_;
};

}  // namespace wavestep
