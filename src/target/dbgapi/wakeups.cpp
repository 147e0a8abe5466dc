#include "target/dbgapi/wakeups.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <span>
#include <utility>

#include "support/error.h"

namespace wavestep::target::dbgapi {

Wakeups::Wakeups()
    : all_(epoll_create1(EPOLL_CLOEXEC)),
      requests_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      alarm_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  listen_to(requests_.get());
  listen_to(alarm_.get());
}

void Wakeups::listen_to(int notifier) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = notifier}};
  if (epoll_ctl(fd(), EPOLL_CTL_ADD, notifier, &event) != 0) fail_with_errno("epoll");
}

void Wakeups::wake() {
  if (!std::exchange(is_requested_, true)) eventfd_write(requests_.get(), 1);
}

void Wakeups::set_alarm(std::chrono::milliseconds delay) {
  if (std::exchange(is_alarm_set_, true)) return;
  const itimerspec when{.it_value = {.tv_nsec = std::chrono::nanoseconds(delay).count()}};
  timerfd_settime(alarm_.get(), 0, &when, nullptr);
}

Wakeups::Causes Wakeups::take() {
  std::array<epoll_event, 3> ready{};
  const int count = epoll_wait(fd(), ready.data(), ready.size(), 0);
  Causes causes{.has_news = count != 0};
  for (const epoll_event& event : std::span(ready).first(std::max(count, 0))) {
    std::array<char, 4096> ignored;
    while (read(event.data.fd, ignored.data(), ignored.size()) == ssize(ignored)) {
    }
    if (event.data.fd == requests_.get()) is_requested_ = false;
    if (event.data.fd == alarm_.get()) causes.is_alarm = true;
  }
  is_alarm_set_ &= !causes.is_alarm;
  return causes;
}

}  // namespace wavestep::target::dbgapi
