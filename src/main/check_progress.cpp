#include "main/check_progress.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "support/format.h"

namespace wavestep {

CheckProgress::CheckProgress(engine::Reports& reports)
    : thread_([this, &reports](const std::stop_token& stop) { show(reports, stop); }) {}

// In whole lines: the program writes to the same terminal, and would garble one that is redrawn.
void CheckProgress::show(engine::Reports& reports, const std::stop_token& stop) {
  using std::chrono::seconds;
  constexpr seconds kFirstWait{2}, kLongestWait{10};
  const findings::Progress& progress = reports.progress();
  std::unique_lock lock(mutex_);
  for (seconds elapsed{0};;) {
    const seconds wait = std::clamp(elapsed / 2, kFirstWait, kLongestWait);
    if (stopped_.wait_for(lock, stop, wait, [&] { return stop.stop_requested(); })) return;
    elapsed += wait;
    const auto found = std::ranges::count(reports.all(), false, &engine::Report::is_suppressed);
    const std::string line =
        strfmt("wavestep: checking for {} s: {} of {} workgroups in {} launches so far, {} found\n",
               elapsed.count(), progress.finished_workgroups.load(), progress.workgroups.load(),
               progress.launches.load(), found);
    std::fputs(line.c_str(), stderr);
  }
}

}  // namespace wavestep
