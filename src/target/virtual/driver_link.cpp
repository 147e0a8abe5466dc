#include "target/virtual/driver_link.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace wavestep::target {

DriverLink::DriverLink() : event_fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_fd_) fail_with_errno("eventfd");
}

void DriverLink::set_debugged(pid_t process) {
  const std::lock_guard lock(mutex_);
  debugged_ = process;
  if (process == 0) {
    starts_.clear();
    progress_.notify_all();
  } else if (const auto found = started_.find(process); found != started_.end()) {
    // The debugger has missed its start, so it is told again.
    if (std::ranges::count(starts_, found->second, &Start::process) == 0) {
      starts_.push_back({found->second});
    }
    wake();
  }
}

std::shared_ptr<vgpu::Process> DriverLink::debugged() {
  const std::lock_guard lock(mutex_);
  const auto found = started_.find(debugged_);
  return found != started_.end() ? found->second : nullptr;
}

void DriverLink::wake() const { eventfd_write(event_fd(), 1); }

void DriverLink::clear_event_fd() const {
  eventfd_t ignored = 0;
  eventfd_read(event_fd(), &ignored);
}

std::optional<DriverLink::Start> DriverLink::first_start() {
  const std::lock_guard lock(mutex_);
  if (starts_.empty()) return std::nullopt;
  return Start{starts_.front().process, std::exchange(starts_.front().was_offered, true)};
}

void DriverLink::finish_start(const Start& start) {
  const std::lock_guard lock(mutex_);
  std::erase_if(starts_, [&](const Start& other) { return other.process == start.process; });
  progress_.notify_all();
}

vgpu::WaveListener DriverLink::listener_for(vgpu::Process& process) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<vgpu::IdCounters>& ids = ids_[process.pid];
  if (!ids) ids = std::make_shared<vgpu::IdCounters>();
  return {.ids = ids};
}

void DriverLink::runtime_starting(const std::shared_ptr<vgpu::Process>& process) {
  std::unique_lock lock(mutex_);
  const bool is_new = std::exchange(started_[process->pid], process) != process;
  // A debugger that has a GPU to look at may sit at its prompt, and is not to hold others up.
  const bool is_of_interest =
      process->pid == debugged_ || (is_new && debugged_ != 0 && !started_.contains(debugged_));
  if (!is_of_interest) return;
  starts_.push_back({process});
  wake();
  progress_.wait(lock, [&] { return std::ranges::count(starts_, process, &Start::process) == 0; });
}

void DriverLink::process_gone(const std::shared_ptr<vgpu::Process>& process) {
  const std::lock_guard lock(mutex_);
  // After an exec, the new image may have started first.
  const auto found = started_.find(process->pid);
  if (found != started_.end() && found->second == process) started_.erase(found);
  if (process->pid == debugged_) wake();
}

}  // namespace wavestep::target
