#include "vgpu/debug_trap/debug_target.h"

#include <cerrno>

#include "vgpu/debug_trap/debug_session.h"

namespace wavestep::vgpu {

DebugTarget::DebugTarget(std::vector<wire::DeviceEntry> gpus) : gpus_(std::move(gpus)) {}

DebugTarget::~DebugTarget() = default;

int DebugTarget::enable_runtime(Device& device, const wire::RuntimeEnableArguments& request) {
  std::unique_lock lock(mutex_);
  if ((request.mode_mask & wire::kRuntimeEnableModeEnable) == 0) {
    runtime_ = {};
    device_ = nullptr;
  } else {
    if (device_ != nullptr) return EBUSY;
    if (!device.access()->queues().empty()) return EEXIST;
    const bool saves_ttmps = (request.mode_mask & wire::kRuntimeEnableModeSaveTtmps) != 0;
    runtime_ = {request.r_debug, wire::kRuntimeEnabled, saves_ttmps ? 1U : 0U};
    device_ = &device;
  }
  if (!session_) return 0;
  session_->set_runtime(runtime_, device_);
  session_->announce_runtime();
  progress_.wait(lock, [&] { return !session_ || session_->take_acknowledgement(); });
  return 0;
}

std::optional<uint32_t> DebugTarget::create_queue(
    const std::function<std::optional<uint32_t>()>& create) {
  const std::lock_guard lock(mutex_);
  const std::optional<uint32_t> id = create();
  if (id && session_) session_->announce_queue(*id);
  return id;
}

void DebugTarget::destroy_queue(uint32_t id, const std::function<void()>& destroy) {
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [&] { return !session_ || session_->release_queue(id); });
  const std::optional<wire::QueueEntry> queue = session_ ? session_->find_queue(id) : std::nullopt;
  destroy();
  if (queue) session_->announce_deletion(*queue);
}

void DebugTarget::end() {
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  end_session();
  device_ = nullptr;
}

void DebugTarget::abandon() {
  const std::lock_guard lock(mutex_);
  if (session_) session_->remove_breakpoints();
  end_session();
}

void DebugTarget::end_session() {
  session_.reset();
  progress_.notify_all();
}

int64_t DebugTarget::serve(DebugRequest& request) {
  using enum wire::DebugOperation;
  const std::lock_guard lock(mutex_);
  if (has_ended_) return -ESRCH;
  if (request.is(Enable)) {
    if (session_) return -EALREADY;
    if (!request.notifier) return -EBADF;
    wire::DebugTrapArguments::Enable& enable = request.head.arguments.enable;
    if (!copy_out(bytes_of(runtime_), request.buffer, enable.rinfo_size)) return -EFAULT;
    session_ =
        std::make_unique<DebugSession>(gpus_, std::move(request.notifier), enable.exception_mask);
    session_->set_runtime(runtime_, device_);
    return 0;
  }
  if (!session_) return -EINVAL;
  if (request.is(Disable)) {
    end_session();
    return 0;
  }
  progress_.notify_all();
  return session_->serve(request);
}

DebugSnapshot DebugTarget::save_waves(Device& device, uint64_t r_debug) {
  const std::lock_guard lock(mutex_);
  DebugSnapshot snapshot{.runtime = {r_debug, wire::kRuntimeEnabled, 1}, .devices = gpus_};
  const bool are_saved = session_ && session_->save_running_queues();
  const Device::Access paused = device.pause();
  for (const QueueStatus& queue : paused->queues()) {
    snapshot.queues.push_back(entry_of(queue, gpus_));
    if (are_saved || queue.layout.type != QueueType::Aql) continue;
    SavedQueue(device.machine(), queue).save(*paused);
  }
  return snapshot;
}

}  // namespace wavestep::vgpu
