// Queues and debug registers. What happens when a wave traps is in debugged_device_traps.cpp.

#include "vgpu/debug_trap/debugged_device.h"

#include <algorithm>
#include <utility>

namespace wavestep::vgpu {

namespace cs = context_save;
using Source = ExceptionBoard::Source;

wire::QueueEntry entry_of(const QueueStatus& queue, std::span<const wire::DeviceEntry> gpus) {
  const QueueLayout& layout = queue.layout;
  constexpr uint32_t kAql = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL, kSdma = KFD_IOC_QUEUE_TYPE_SDMA;
  const bool is_aql = layout.type == QueueType::Aql;
  return {.ring_base_address = layout.ring,
          .write_pointer_address = layout.write_pointer,
          .read_pointer_address = layout.read_pointer,
          .ctx_save_restore_address = layout.context_save_area,
          .queue_id = queue.driver_id,
          .gpu_id = gpus[layout.gpu].gpu_id,
          .ring_size = layout.ring_size,
          .queue_type = is_aql ? kAql : kSdma,
          .ctx_save_restore_area_size = layout.context_save_size};
}

DebuggedDevice::DebuggedDevice(Device& device, std::span<const wire::DeviceEntry> gpus,
                               ExceptionBoard& board)
    : device_(device),
      machine_(device.machine()),
      dispatcher_(*device.access()),
      gpus_(gpus),
      board_(board),
      runner_(machine_) {
  const Device::Access paused = device_.pause();
  dispatcher_.set_trap_handler(this);
}

DebuggedDevice::~DebuggedDevice() {
  const Device::Access paused = device_.pause();
  list_queues();
  for (auto& [id, queue] : queues_) {
    queue.waves.note_write({0, UINT64_MAX});
    resume(queue);
    queue.waves.undo_detours(dispatcher_);
    RunningDispatch* const dispatch = dispatcher_.dispatch_on(queue.status.driver_id);
    if (dispatch == nullptr || !queue.has_failed) continue;
    for (const std::unique_ptr<Workgroup>& workgroup : dispatch->resident) {
      for (ResidentWave& wave : workgroup->waves) {
        using enum ResidentWave::Standing;
        if (wave.standing == Stopped) wave.standing = Failed;
      }
    }
  }
  machine_.code.forget_edits();
  dispatcher_.set_trap_handler(nullptr);
  dispatcher_.set_launch_overrides({});
  dispatcher_.end_debugging();
}

void DebuggedDevice::list_queues() {
  const std::vector<QueueStatus> present = dispatcher_.queues();
  std::erase_if(queues_, [&](const auto& known) {
    return !std::ranges::binary_search(present, known.first, {}, &QueueStatus::id);
  });
  for (const QueueStatus& queue : present) {
    if (queues_.contains(queue.id)) continue;
    queues_.emplace(queue.id, Queue{queue, entry_of(queue, gpus_), SavedQueue(machine_, queue)});
  }
}

DebuggedDevice::Queue* DebuggedDevice::find_queue(uint32_t driver_id) {
  for (auto& [id, queue] : queues_) {
    if (queue.status.driver_id == driver_id) return &queue;
  }
  return nullptr;
}

DebuggedDevice::Queue& DebuggedDevice::queue_of(const Workgroup& workgroup) {
  if (!queues_.contains(workgroup.dispatch->queue)) list_queues();
  return queues_.at(workgroup.dispatch->queue);
}

unsigned DebuggedDevice::suspend(std::span<uint32_t> queues, wire::ExceptionMask cleared) {
  const Device::Access paused = device_.pause();
  list_queues();
  unsigned count = 0;
  for (uint32_t& id : queues) {
    Queue* const queue = find_queue(id &= ~(wire::kQueueError | wire::kQueueInvalid));
    // While it is new, the debugger may mean an earlier queue with the same id.
    if (queue == nullptr || queue->is_doomed ||
        (board_.status_of(Source::queue(queue->entry)) & mask_of(wire::Exception::QueueNew)) != 0) {
      id |= wire::kQueueInvalid;
      continue;
    }
    if (!queue->is_suspended && queue->status.layout.type == QueueType::Aql &&
        !queue->waves.save(dispatcher_)) {
      id |= wire::kQueueError;
      continue;
    }
    queue->is_suspended = true;
    dispatcher_.set_queue_suspended(id, true);
    board_.clear(Source::queue(queue->entry), cleared);
    ++count;
  }
  return count;
}

unsigned DebuggedDevice::resume(std::span<uint32_t> queues) {
  const Device::Access access = device_.access();  // The waves of a suspended queue have no turn.
  list_queues();
  unsigned count = 0;
  for (uint32_t& id : queues) {
    Queue* const queue = find_queue(id &= ~(wire::kQueueError | wire::kQueueInvalid));
    if (queue != nullptr && resume(*queue)) {
      ++count;
    } else {
      id |= queue != nullptr ? wire::kQueueError : wire::kQueueInvalid;
    }
  }
  return count;
}

bool DebuggedDevice::resume(Queue& queue) {
  if (!std::exchange(queue.is_suspended, false)) return true;
  dispatcher_.set_queue_suspended(queue.status.driver_id, false);
  return queue.status.layout.type != QueueType::Aql || queue.waves.restore(dispatcher_);
}

bool DebuggedDevice::release(uint32_t queue) {
  const Device::Access access = device_.access();
  list_queues();
  Queue* const found = find_queue(queue);
  if (found != nullptr) found->is_doomed = true;
  return found == nullptr || !found->is_suspended;
}

void DebuggedDevice::save_running_queues() {
  const Device::Access paused = device_.pause();
  list_queues();
  for (auto& [id, queue] : queues_) {
    if (!queue.is_suspended && queue.status.layout.type == QueueType::Aql) {
      queue.waves.save(dispatcher_);
    }
  }
}

void DebuggedDevice::note_writes(std::span<const AddressRange> addresses) {
  if (addresses.empty()) return;
  const Device::Access access = device_.access();
  for (auto& [id, queue] : queues_) {
    for (const AddressRange written : addresses) queue.waves.note_write(written);
  }
}

uint32_t DebuggedDevice::override_traps(uint32_t enabled, uint32_t changed) {
  const Device::Access paused = device_.pause();
  const uint32_t before =
      std::exchange(enabled_traps_, (enabled & changed) | (enabled_traps_ & ~changed));
  apply_launch_overrides();
  return before;
}

void DebuggedDevice::set_launch_mode(wire::LaunchMode mode) {
  const Device::Access paused = device_.pause();
  launch_mode_ = mode;
  apply_launch_overrides();
}

void DebuggedDevice::apply_launch_overrides() {
  const bool steps = launch_mode_ == wire::LaunchMode::SingleStep;
  dispatcher_.set_launch_overrides(
      {.mode = enabled_traps_ << cs::kModeFirstTrap | (steps ? cs::kModeSingleStep : 0),
       .halts = launch_mode_ == wire::LaunchMode::Halt,
       .course = steps ? single_step() : nullptr});
}

std::optional<unsigned> DebuggedDevice::set_watch(
    unsigned gpu, const wire::DebugTrapArguments::SetWatch& request) {
  const Device::Access paused = device_.pause();
  const std::optional<unsigned> number = watches_.set(gpu, gpus_[gpu], request);
  dispatcher_.set_watches(watches_.for_device(dispatcher_));
  return number;
}

bool DebuggedDevice::clear_watch(unsigned gpu, unsigned number) {
  const Device::Access paused = device_.pause();
  if (!watches_.clear(gpu, number)) return false;
  dispatcher_.set_watches(watches_.for_device(dispatcher_));
  return true;
}

std::optional<kfd_hsa_memory_exception_data> DebuggedDevice::violation(unsigned gpu, bool forget) {
  const Device::Access access = device_.access();
  const auto found = violations_.find(gpu);
  if (found == violations_.end()) return std::nullopt;
  return forget ? violations_.extract(found).mapped() : found->second;
}

void DebuggedDevice::send_violation(unsigned gpu) {
  const auto data = violation(gpu, false).value_or(kfd_hsa_memory_exception_data{});
  machine_.gate.memory_fault(data.va, data.failure.ReadOnly != 0, gpu);
}

bool DebuggedDevice::send_to_runtime(uint32_t queue, wire::ExceptionMask exceptions) {
  const Device::Access access = device_.access();
  list_queues();
  if (Queue* const found = find_queue(queue)) found->has_failed = true;
  return dispatcher_.send_to_runtime(queue, exceptions);
}

}  // namespace wavestep::vgpu
