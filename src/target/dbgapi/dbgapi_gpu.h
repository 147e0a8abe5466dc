#pragma once

#include <memory>

#include "target/gpu.h"

namespace wavestep::target::dbgapi {

/// The driver that the library is to talk to: the machine's, or one that stands in for it.
class Platform {
 public:
  virtual ~Platform() = default;

  /// Adds what a new program needs, to reach the driver and to keep a log of its HIP calls.
  virtual void prepare_environment(Environment& environment) = 0;
  /// Called with dlopen's handle before the library attaches. The result is kept until it detaches.
  virtual std::shared_ptr<void> connect(void* library) = 0;
  /// The contents of a core file's note, for the versions of the library that cannot make them.
  virtual Bytes read_core_state(pid_t process) = 0;
};

/// The GPUs of a process, through AMD's amd-dbgapi. Throws if that is missing or of an unknown
/// version.
std::unique_ptr<Gpu> make_gpu(std::unique_ptr<Platform> platform);

}  // namespace wavestep::target::dbgapi
