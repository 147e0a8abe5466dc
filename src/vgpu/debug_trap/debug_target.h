#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "vgpu/debug_trap/request.h"
#include "wire/debug_trap.h"

namespace wavestep::vgpu {

class Device;
class DebugSession;

/// What the driver tells a debugger of a process, and what a core file holds.
struct DebugSnapshot {
  wire::RuntimeInfo runtime{};
  std::vector<wire::DeviceEntry> devices;
  std::vector<wire::QueueEntry> queues;
};

/// One process as the driver's debug interface knows it. That may be before the process has opened
/// /dev/kfd. Any thread may use this, but not under the device's lock.
class DebugTarget {
 public:
  explicit DebugTarget(std::vector<wire::DeviceEntry> gpus);
  DebugTarget(const DebugTarget&) = delete;
  DebugTarget& operator=(const DebugTarget&) = delete;
  ~DebugTarget();

  // For the process's own ioctls.

  /// AMDKFD_IOC_RUNTIME_ENABLE. Waits until a debugger, if there is one, has taken notice. Gives
  /// zero or an errno.
  int enable_runtime(Device& device, const wire::RuntimeEnableArguments& request);
  /// Calls `create`, which gives the new queue's id, with no debugger's request in between.
  std::optional<uint32_t> create_queue(const std::function<std::optional<uint32_t>()>& create);
  /// Likewise, as soon as the queue is not suspended.
  void destroy_queue(uint32_t id, const std::function<void()>& destroy);
  /// The process has ended or exec'd. Its device is not used after this.
  void end();

  // For the debugger.

  /// Gives a count or a negated errno. The caller has checked the debugger's right.
  int64_t serve(DebugRequest& request);
  /// The debugger has gone without a word. This also takes its breakpoints out.
  void abandon();

  /// Writes every wave to its queue's context-save area, which changes nothing for the program.
  /// `r_debug` is for a runtime that is too old to have told the driver.
  DebugSnapshot save_waves(Device& device, uint64_t r_debug);

 private:
  void end_session();

  const std::vector<wire::DeviceEntry> gpus_;
  std::mutex mutex_;
  std::condition_variable progress_;  ///< After each of the debugger's requests.
  wire::RuntimeInfo runtime_{};
  Device* device_ = nullptr;  ///< While the runtime is enabled.
  bool has_ended_ = false;
  std::unique_ptr<DebugSession> session_;
};

}  // namespace wavestep::vgpu
