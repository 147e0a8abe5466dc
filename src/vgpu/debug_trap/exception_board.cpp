#include "vgpu/debug_trap/exception_board.h"

#include <poll.h>

#include <tuple>

namespace wavestep::vgpu {

void ExceptionBoard::subscribe(wire::ExceptionMask exceptions) {
  const std::lock_guard lock(mutex_);
  subscribed_ = exceptions;
  if (find_subscribed()) notify();
}

bool ExceptionBoard::is_subscribed(wire::Exception exception) {
  const std::lock_guard lock(mutex_);
  return (subscribed_ & mask_of(exception)) != 0;
}

void ExceptionBoard::raise(Source source, wire::Exception exception) {
  const std::lock_guard lock(mutex_);
  wire::ExceptionMask& status = raised_[source];
  const bool is_news = (mask_of(exception) & subscribed_ & ~status) != 0;
  status |= mask_of(exception);
  if (is_news) notify();
}

wire::ExceptionMask ExceptionBoard::clear(Source source, wire::ExceptionMask exceptions) {
  const std::lock_guard lock(mutex_);
  const auto found = raised_.find(source);
  if (found == raised_.end()) return 0;
  const wire::ExceptionMask before = found->second;
  found->second &= ~exceptions;
  if (found->second == 0) raised_.erase(found);
  return before;
}

std::optional<ExceptionBoard::Source> ExceptionBoard::next_source() {
  const std::lock_guard lock(mutex_);
  return find_subscribed();
}

std::optional<ExceptionBoard::Source> ExceptionBoard::find_subscribed() const {
  for (const auto& [source, status] : raised_) {
    if ((status & subscribed_) != 0) return source;
  }
  return std::nullopt;
}

void ExceptionBoard::notify() const {
  // A full pipe says enough, and must not hold up the GPU.
  pollfd room{.fd = notifier_.get(), .events = POLLOUT};
  if (poll(&room, 1, 0) == 1 && room.revents == POLLOUT) std::ignore = write(room.fd, ".", 1);
}

}  // namespace wavestep::vgpu
