#include "wire/bell.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

namespace wavestep::wire {

Clock::time_point now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return Clock::time_point(std::chrono::seconds(time.tv_sec) +
                           std::chrono::nanoseconds(time.tv_nsec));
}

void Bell::ring(int sleepers, uint32_t topics) {
  ++rings_;
  if (sleepers_ != 0) {
    syscall(SYS_futex, &rings_, FUTEX_WAKE_BITSET, sleepers, nullptr, nullptr, topics);
  }
}

void Bell::wait(uint32_t rings_seen, Clock::time_point deadline, uint32_t topics) {
  const int64_t nanoseconds = std::chrono::nanoseconds(deadline.time_since_epoch()).count();
  const timespec until{.tv_sec = nanoseconds / std::nano::den,
                       .tv_nsec = nanoseconds % std::nano::den};
  const int programs_errno = errno;
  ++sleepers_;
  syscall(SYS_futex, &rings_, FUTEX_WAIT_BITSET, rings_seen, deadline == kNever ? nullptr : &until,
          nullptr, topics);
  --sleepers_;
  errno = programs_errno;
}

}  // namespace wavestep::wire
