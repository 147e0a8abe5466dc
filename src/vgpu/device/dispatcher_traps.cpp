// The part of Dispatcher that the driver's debug interface needs.

#include <utility>

#include "vgpu/device/dispatcher.h"

namespace wavestep::vgpu {

void Dispatcher::set_trap_handler(TrapHandler* handler) {
  trap_handler_ = handler;
  set_runtime_code({});
}

void Dispatcher::set_launch_overrides(LaunchOverrides overrides) {
  launch_overrides_ = std::move(overrides);
  for (Queue& queue : queues_) {
    if (queue.dispatch) queue.dispatch->launch.add_to_mode(launch_overrides_.mode);
  }
}

void Dispatcher::override_launch(Workgroup& workgroup) const {
  for (ResidentWave& wave : workgroup.waves) {
    if (launch_overrides_.halts) wave.standing = ResidentWave::Standing::Stopped;
    wave.course = launch_overrides_.course;
    wave.is_leaving = true;
  }
}

void Dispatcher::set_queue_suspended(uint32_t driver_id, bool suspended) {
  Queue* const queue = find_queue(driver_id);
  if (queue == nullptr || std::exchange(queue->is_suspended, suspended) == suspended) return;
  if (suspended) return;
  for (Workgroup* const workgroup : std::exchange(queue->set_aside, {}))
    scheduler_->add(*workgroup);
  machine_.code.invalidate();  // The debugger may have written to it.
  machine_.gate.doorbell().ring(1);
}

RunningDispatch* Dispatcher::dispatch_on(uint32_t driver_id) {
  Queue* const queue = find_queue(driver_id);
  return queue != nullptr && queue->dispatch ? &*queue->dispatch : nullptr;
}

bool Dispatcher::send_to_runtime(uint32_t driver_id, uint64_t exceptions) {
  Queue* const queue = find_queue(driver_id);
  return queue != nullptr && queue->layout.type == QueueType::Aql && queue->aql().raise(exceptions);
}

void Dispatcher::enter_trap_handler(WaveHandle handle) {
  ResidentWave& wave = handle.wave();
  const TrapHandler::Verdict verdict =
      wave.phase == ResidentWave::Phase::Ended
          ? TrapHandler::Verdict::GoOn
          : trap_handler_->take_trap(*handle.workgroup, handle.index);
  if (verdict == TrapHandler::Verdict::TellRuntime) return report_exception(handle);
  wave.event.reset();
  if (verdict == TrapHandler::Verdict::Halt) {
    wave.standing = ResidentWave::Standing::Stopped;
    fill_device(queue_of(*handle.workgroup));
  } else if (wave.phase == ResidentWave::Phase::Stopped) {
    wave.phase = ResidentWave::Phase::Ready;
  }
}

}  // namespace wavestep::vgpu
