#pragma once

#include <sys/types.h>

#include <memory>

#include "support/bytes.h"
#include "support/child_process.h"

namespace wavestep::target::dbgapi {

/// The driver that the library is to talk to: the machine's, or one that stands in for it.
class Platform {
 public:
  virtual ~Platform() = default;

  /// Adds what a new program needs, to reach the driver and to keep a log of its HIP calls.
  virtual void prepare_environment(Environment& environment) = 0;
  /// Called with dlopen's handle before the library attaches. The result is kept until it detaches.
  virtual std::shared_ptr<void> connect(void* library) = 0;

  /// As ioctl(2) on /dev/kfd, for the snapshots that go into a core file.
  virtual int ask_driver(unsigned long command, void* argument) = 0;
  /// As pwrite(2) on `file`, which is /proc/PID/mem. Newer versions leave that to their client.
  virtual ssize_t write_memory(pid_t process, int file, uint64_t address, ByteView data) = 0;
};

}  // namespace wavestep::target::dbgapi
