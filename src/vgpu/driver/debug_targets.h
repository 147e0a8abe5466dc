#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "vgpu/debug_trap/debug_target.h"
#include "vgpu/driver/gpu_model.h"

namespace wavestep::vgpu {

/// Brings debuggers and processes together. Either may reach the driver first, and that is when the
/// process's GPUs are chosen.
class DebugTargets {
 public:
  struct Entry {
    GpuModel model;
    std::shared_ptr<DebugTarget> target;
    int socket = -1;  ///< The process's, once it has connected.
  };

  explicit DebugTargets(std::function<GpuModel(pid_t)> model_for)
      : model_for_(std::move(model_for)) {}

  /// `remove` must be called before the socket is closed.
  Entry add_process(pid_t process, int socket);
  void remove(pid_t process, const DebugTarget& target);

  /// Answers a debugger's requests until it hangs up.
  void serve_debugger(int socket);

 private:
  Entry make_entry(pid_t process) const;
  std::shared_ptr<DebugTarget> find_or_add(pid_t process);
  void forget_if_unconnected(pid_t process, const DebugTarget& target);

  const std::function<GpuModel(pid_t)> model_for_;
  std::mutex mutex_;
  std::map<pid_t, Entry> entries_;
};

}  // namespace wavestep::vgpu
