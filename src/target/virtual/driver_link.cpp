#include "target/virtual/driver_link.h"

#include <sys/eventfd.h>

#include "support/error.h"

namespace wavestep::target {

DriverLink::DriverLink() : event_fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_fd_) fail_with_errno("eventfd");
}

void DriverLink::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  progress_.notify_all();
}

void DriverLink::clear_event_fd() {
  eventfd_t ignored = 0;
  eventfd_read(event_fd(), &ignored);
}

std::optional<DriverLink::Notice> DriverLink::first_notice() {
  const std::lock_guard lock(mutex_);
  return notices_.empty() ? std::nullopt : std::optional(notices_.front());
}

void DriverLink::finish_notice() {
  const std::lock_guard lock(mutex_);
  notices_.pop_front();
  ++finished_;
  progress_.notify_all();
}

void DriverLink::post(Notice notice, bool wait) {
  if (notice.process->pid != debugged_) return;
  std::unique_lock lock(mutex_);
  notices_.push_back(std::move(notice));
  eventfd_write(event_fd(), 1);
  const uint64_t ticket = finished_ + notices_.size();
  if (wait) progress_.wait(lock, [&] { return is_closed_ || finished_ >= ticket; });
}

vgpu::WaveListener DriverLink::listener_for(vgpu::Process& process) {
  if (process.pid != debugged_) return {};
  return {.on_events = [this] { eventfd_write(event_fd(), 1); }, .ids = ids_};
}

// A process can have no queue before its first request, so this need not hold it up.
void DriverLink::process_connected(const std::shared_ptr<vgpu::Process>& process) {
  post({Notice::Kind::Connected, process}, false);
}

void DriverLink::runtime_starting(const std::shared_ptr<vgpu::Process>& process) {
  post({Notice::Kind::RuntimeStarting, process}, true);
}

void DriverLink::process_gone(const std::shared_ptr<vgpu::Process>& process) {
  post({Notice::Kind::Gone, process}, false);
}

}  // namespace wavestep::target
