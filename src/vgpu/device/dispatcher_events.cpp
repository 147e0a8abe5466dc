// The part of Dispatcher that deals with waves' events and with a debugger.

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "vgpu/device/dispatcher.h"

namespace wavestep::vgpu {

using Phase = ResidentWave::Phase;
using Standing = ResidentWave::Standing;

std::vector<QueueStatus> Dispatcher::queues() const {
  std::vector<QueueStatus> list;
  for (const Queue& queue : queues_) {
    list.push_back({.id = queue.id, .driver_id = queue.driver_id, .layout = queue.layout});
    if (const AqlQueue* const aql = std::get_if<AqlQueue>(&queue.engine)) {
      list.back().read_index = aql->read_index();
      list.back().write_index = aql->write_index();
    }
  }
  return list;
}

std::vector<const RunningDispatch*> Dispatcher::dispatches() const {
  std::vector<const RunningDispatch*> list;
  for (const Queue& queue : queues_) {
    if (queue.dispatch) list.push_back(&*queue.dispatch);
  }
  std::ranges::sort(list, {}, &RunningDispatch::id);
  return list;
}

std::optional<WaveHandle> Dispatcher::find_wave(uint64_t id) const {
  for (const Queue& queue : queues_) {
    if (!queue.dispatch || id < queue.dispatch->first_wave) continue;
    const RunningDispatch& dispatch = *queue.dispatch;
    const uint64_t workgroup = (id - dispatch.first_wave) / dispatch.launch.waves_per_workgroup();
    const unsigned index = (id - dispatch.first_wave) % dispatch.launch.waves_per_workgroup();
    const auto found =
        std::ranges::lower_bound(dispatch.resident, workgroup, {}, &Workgroup::index);
    if (found != dispatch.resident.end() && (*found)->index == workgroup &&
        index < (*found)->waves.size() && (*found)->waves[index].standing != Standing::Gone) {
      return WaveHandle{found->get(), index};
    }
  }
  return std::nullopt;
}

void Dispatcher::publish_event(WaveHandle handle) {
  ResidentWave& wave = handle.wave();
  Queue& queue = queue_of(*handle.workgroup);
  if (!listener_.on_events) {
    if (!wave.event->is_exception()) {  // A debug trap means nothing without a debugger.
      wave.event.reset();
      wave.phase = Phase::Ready;
      return;
    }
    if (listener_.on_exception && !queue.aql().has_failed()) listener_.on_exception(*wave.event);
    deliver_exception(handle);
    return;
  }

  events_.push_back(*wave.event);
  if (events_.size() == 1) listener_.on_events();
  if (wave.phase == Phase::Ended) {
    wave.event.reset();
    return;
  }
  wave.standing = Standing::Stopped;
  // Workgroups start only as threads fall free. Hardware would be full by now, so fill it.
  while (can_start_workgroup(queue)) schedule(start_workgroup(*queue.dispatch));
}

std::vector<WaveEvent> Dispatcher::take_events() {
  std::erase_if(events_, [&](const WaveEvent& event) {
    return event.kind != WaveEventKind::Exited && !find_wave(event.wave);  // Its queue has gone.
  });
  return std::exchange(events_, {});
}

void Dispatcher::resume(WaveHandle handle, std::shared_ptr<const Course> course) {
  invariant(!handle.workgroup->has_turn, "a wave is resumed between turns");
  ResidentWave& wave = handle.wave();
  if (wave.standing == Standing::Failed) return;
  const uint64_t id = handle.workgroup->wave_id(handle.index);
  std::erase_if(events_, [&](const WaveEvent& event) { return event.wave == id; });

  handle.workgroup->prepare();
  wave.standing = Standing::Live;
  wave.event.reset();
  wave.course = std::move(course);
  // A wave at a barrier is in the middle of the instruction that it stands on.
  wave.is_leaving = wave.phase != Phase::AtBarrier;
  if (wave.is_leaving) wave.phase = Phase::Ready;
  resumed_.push_back(id);
}

void Dispatcher::start_resumed(TurnRunner& runner) {
  constexpr uint64_t kShortStep = 256;
  for (const uint64_t id : std::exchange(resumed_, {})) {
    const std::optional<WaveHandle> handle = find_wave(id);
    if (!handle) continue;
    runner.run_steps(*handle->workgroup, kShortStep);
    if (settle(*handle->workgroup)) serve_aql_queues();
  }
}

void Dispatcher::deliver_exception(WaveHandle handle) {
  ResidentWave& wave = handle.wave();
  AqlQueue& queue = queue_of(*handle.workgroup).aql();
  wave.standing = Standing::Failed;
  switch (wave.event->kind) {
    case WaveEventKind::MemoryFault:
      return queue.fail_at(wave.event->fault.address, wave.event->fault.read_only);
    case WaveEventKind::ApertureViolation: return queue.fail(QueueError::ApertureViolation);
    case WaveEventKind::IllegalInstruction:
    case WaveEventKind::UnimplementedInstruction: return queue.fail(QueueError::IllegalInstruction);
    case WaveEventKind::Abort: return queue.fail(QueueError::WaveAbort);
    default: return queue.fail(QueueError::WaveTrap);
  }
}

}  // namespace wavestep::vgpu
