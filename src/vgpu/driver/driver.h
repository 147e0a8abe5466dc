#pragma once

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "support/child_process.h"
#include "vgpu/driver/debug_targets.h"
#include "vgpu/driver/listener.h"
#include "vgpu/driver/options.h"
#include "vgpu/driver/preload.h"
#include "vgpu/driver/process.h"

namespace wavestep::vgpu {

/// Whoever hosts the driver. Called on the thread that serves the process, which waits meanwhile.
class DriverObserver {
 public:
  virtual ~DriverObserver() = default;

  /// Asked before the process has a device.
  virtual WaveListener listener_for(Process& process) = 0;
  virtual void process_connected(const std::shared_ptr<Process>&) {}
  /// The runtime has made its first request, or said where its r_debug is. It has loaded no code.
  virtual void runtime_starting(const std::shared_ptr<Process>&) {}
  /// Its queues and waves are gone already.
  virtual void process_gone(const std::shared_ptr<Process>&) {}
};

/// Stands in for the kernel's compute driver. It serves each process of this user that has the
/// prepared environment, on a thread of its own and with a device of its own. Its threads block all
/// signals. When it ends, it cuts off any process that is still connected.
class Driver {
 public:
  /// Throws if the options ask for what it cannot be, or the shim is missing.
  Driver(const DriverOptions& options, DriverObserver& observer);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  unsigned gpus() const { return model_.gpus; }
  void prepare_environment(Environment& environment) const;

 private:
  void serve(int socket, pid_t pid);
  bool greet(int socket, Process& process);
  int answer(Process& process, const Sysfs& sysfs, wire::Message& message);
  int serve_ioctl(Process& process, wire::Message& message);

  const GpuModel model_;
  const unsigned threads_;
  const std::optional<uint64_t> seed_;
  DriverObserver& observer_;
  const Preload preload_;
  const std::shared_ptr<MemoryFile> file_;

  std::mutex unknown_mutex_;
  std::set<uint32_t> unknown_ioctls_;

  std::string socket_name_;
  DebugTargets targets_;
  Listener processes_;
  Listener debuggers_;  ///< Ends first, since a process may be waiting for its debugger.
};

}  // namespace wavestep::vgpu
