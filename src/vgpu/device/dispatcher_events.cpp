// The part of Dispatcher that deals with waves' events and with a debugger.

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "vgpu/device/dispatcher.h"
#include "vgpu/device/recorder.h"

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

Workgroup* Dispatcher::find_workgroup(uint64_t wave) const {
  for (const Queue& queue : queues_) {
    if (!queue.dispatch || wave < queue.dispatch->first_wave) continue;
    const RunningDispatch& dispatch = *queue.dispatch;
    const uint64_t index = (wave - dispatch.first_wave) / dispatch.launch.waves_per_workgroup();
    const auto found = std::ranges::lower_bound(dispatch.resident, index, {}, &Workgroup::index);
    if (found != dispatch.resident.end() && (*found)->index == index) return found->get();
  }
  return nullptr;
}

std::optional<WaveHandle> Dispatcher::find_wave(uint64_t id) const {
  Workgroup* const workgroup = find_workgroup(id);
  if (workgroup == nullptr) return std::nullopt;
  const unsigned index = id - workgroup->id();
  if (index >= workgroup->waves.size() || workgroup->waves[index].standing == Standing::Gone) {
    return std::nullopt;
  }
  return WaveHandle{workgroup, index};
}

void Dispatcher::publish_event(WaveHandle handle) {
  if (trap_handler_ != nullptr) return enter_trap_handler(handle);
  ResidentWave& wave = handle.wave();
  Queue& queue = queue_of(*handle.workgroup);
  if (machine_.recorder && wave.event->kind == WaveEventKind::Finding) {
    machine_.recorder->wave_was_adjusted();
  }
  const bool was_asked_for =
      wave.event->kind == WaveEventKind::Arrived || wave.event->kind == WaveEventKind::Exited;
  if (!listener_.on_events || (queue.dispatch->belongs_to_runtime && !was_asked_for)) {
    if (!wave.event->is_exception()) {  // A debug trap means nothing without a debugger.
      wave.event.reset();
      wave.phase = Phase::Ready;
      return;
    }
    return report_exception(handle);
  }

  events_.push_back(*wave.event);
  if (events_.size() == 1) listener_.on_events();
  if (wave.phase == Phase::Ended) {
    wave.event.reset();
    return;
  }
  wave.standing = Standing::Stopped;
  fill_device(queue);
}

void Dispatcher::report_exception(WaveHandle handle) {
  if (listener_.on_exception && !queue_of(*handle.workgroup).aql().has_failed()) {
    listener_.on_exception(*handle.wave().event, handle);
  }
  deliver_exception(handle);
}

std::vector<WaveEvent> Dispatcher::take_events() {
  std::erase_if(events_, [&](const WaveEvent& event) {
    return event.kind != WaveEventKind::Exited && !find_wave(event.wave);  // Its queue has gone.
  });
  return std::exchange(events_, {});
}

void Dispatcher::resume(WaveHandle handle, std::shared_ptr<const Motion> course) {
  invariant(!handle.workgroup->has_turn, "a wave is resumed between turns");
  ResidentWave& wave = handle.wave();
  if (wave.standing == Standing::Failed) return;
  const uint64_t id = handle.workgroup->wave_id(handle.index);
  std::erase_if(events_, [&](const WaveEvent& event) { return event.wave == id; });

  wave.course = std::move(course);
  // A wave at a barrier is in the middle of the instruction that it stands on.
  wave.is_leaving = wave.phase != Phase::AtBarrier;
  restart(handle);
}

void Dispatcher::carry_on(WaveHandle handle) {
  invariant(!handle.workgroup->has_turn, "a wave is resumed between turns");
  const uint64_t id = handle.workgroup->wave_id(handle.index);
  if (handle.wave().standing != Standing::Stopped) return;
  if (std::ranges::count(events_, id, &WaveEvent::wave) == 0) restart(handle);
}

void Dispatcher::restart(WaveHandle handle) {
  ResidentWave& wave = handle.wave();
  handle.workgroup->prepare();
  wave.standing = Standing::Live;
  wave.event.reset();
  if (wave.phase == Phase::Stopped) wave.phase = Phase::Ready;
  resumed_.push_back(handle.workgroup->wave_id(handle.index));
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
    case WaveEventKind::ArithmeticException: return queue.fail(QueueError::MathError);
    case WaveEventKind::Abort: return queue.fail(QueueError::WaveAbort);
    default: return queue.fail(QueueError::WaveTrap);
  }
}

void Dispatcher::begin_debugging(std::function<void()> on_events) {
  listener_.on_events = std::move(on_events);
}

void Dispatcher::end_debugging() {
  set_watches({});
  set_confinement(std::nullopt);
  supervision_ = {};
  listener_.on_events = nullptr;
  watch_events_ = {};
  events_.clear();
  for (Queue& queue : queues_) {
    resume_queue(queue.id);
    if (!queue.dispatch) continue;
    for (const std::unique_ptr<Workgroup>& workgroup : queue.dispatch->resident) {
      for (unsigned i = 0; i < workgroup->waves.size(); ++i) {
        workgroup->waves[i].course.reset();
        carry_on({workgroup.get(), i});
      }
    }
  }
}

void Dispatcher::set_runtime_code(std::vector<AddressRange> code) {
  runtime_code_ = std::move(code);
  for (Queue& queue : queues_) {
    if (queue.dispatch)
      queue.dispatch->belongs_to_runtime = is_runtime_code(queue.dispatch->launch.entry());
  }
}

void Dispatcher::set_confinement(std::optional<std::vector<uint64_t>> waves) {
  if (waves) std::ranges::sort(*waves);
  const bool was_confined = std::exchange(supervision_.confinement, std::move(waves)).has_value();
  if (!was_confined) return;
  // Workgroups in which no wave could move have dropped out of the schedule.
  const auto reschedule = [&](Workgroup& workgroup) {
    if (workgroup.is_scheduled) return;
    for (unsigned i = 0; i < workgroup.waves.size(); ++i) {
      if (workgroup.can_run(i)) return schedule(workgroup);
    }
  };
  if (supervision_.confinement) {
    for (const uint64_t wave : *supervision_.confinement) {
      if (Workgroup* const workgroup = find_workgroup(wave)) reschedule(*workgroup);
    }
    return;
  }
  for (const RunningDispatch* dispatch : dispatches()) {
    for (const std::unique_ptr<Workgroup>& workgroup : dispatch->resident) reschedule(*workgroup);
  }
}

}  // namespace wavestep::vgpu
