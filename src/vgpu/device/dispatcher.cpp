// Queues, and the life of dispatches and workgroups. Waves' events are in dispatcher_events.cpp.

#include "vgpu/device/dispatcher.h"

#include <algorithm>
#include <utility>

#include "vgpu/device/recorder.h"

namespace wavestep::vgpu {
namespace {

/// How many outlast a dispatch.
constexpr size_t kMaxSpareWorkgroups = 16;

void make_resident(Workgroup& workgroup) {
  RunningDispatch& dispatch = *workgroup.dispatch;
  const auto owner =
      std::ranges::find(dispatch.starting, &workgroup, &std::unique_ptr<Workgroup>::get);
  dispatch.resident.insert(
      std::ranges::lower_bound(dispatch.resident, workgroup.index, {}, &Workgroup::index),
      std::move(*owner));
  dispatch.starting.erase(owner);
  workgroup.is_listed = true;
}

/// Lists a workgroup after its first turn, and takes back those that its thread did not get to.
void end_batch(Workgroup& workgroup, uint64_t executed) {
  RunningDispatch& dispatch = *workgroup.dispatch;
  make_resident(workgroup);
  if (const AddressRange rest{workgroup.index + 1, workgroup.batch_end}; !rest.empty()) {
    dispatch.unstarted.insert(std::ranges::upper_bound(dispatch.unstarted, rest, std::greater()),
                              rest);
    dispatch.batch_size = (dispatch.batch_size + 1) / 2;
  } else if (executed < kTurnBudget / 3) {
    // Small enough to leave work for other threads.
    dispatch.batch_size = std::min(2 * dispatch.batch_size, dispatch.launch.workgroups() / 64 + 1);
  }
  // Workgroups that stop or wait for each other begin in their order.
  if (!workgroup.has_ended()) dispatch.batch_size = 1;
}

}  // namespace

Dispatcher::Dispatcher(Machine& machine, Window private_memory,
                       std::unique_ptr<Scheduler> scheduler, WaveListener listener)
    : machine_(machine),
      scheduler_(std::move(scheduler)),
      listener_(std::move(listener)),
      private_memory_(private_memory.range),
      unused_private_memory_(private_memory) {}

std::optional<uint32_t> Dispatcher::create_queue(const QueueLayout& layout) {
  uint32_t driver_id = 0;
  while (has_queue(driver_id)) ++driver_id;
  if (layout.gpu >= resident_waves_.size()) resident_waves_.resize(layout.gpu + 1);
  const auto add = [&](const auto& engine) -> std::optional<uint32_t> {
    if (!engine) return std::nullopt;
    queues_.push_back({++listener_.ids->queue, driver_id, layout, *engine});
    return driver_id;
  };
  return layout.type == QueueType::Aql ? add(AqlQueue::open(machine_, layout))
                                       : add(SdmaQueue::open(machine_, layout, supervision_));
}

Dispatcher::Queue* Dispatcher::find_queue(uint32_t driver_id) {
  const auto found = std::ranges::find(queues_, driver_id, &Queue::driver_id);
  return found != queues_.end() ? &*found : nullptr;
}

Dispatcher::Queue& Dispatcher::queue_of(const Workgroup& workgroup) {
  return *std::ranges::find(queues_, workgroup.dispatch->queue, &Queue::id);
}

void Dispatcher::set_queue_active(uint32_t driver_id, bool active) {
  if (Queue* const queue = find_queue(driver_id)) queue->is_active = active;
  if (active) machine_.code.invalidate();  // Whoever suspended it may have changed code.
}

void Dispatcher::destroy_queue(uint32_t driver_id) {
  Queue* const queue = find_queue(driver_id);
  if (queue == nullptr) return;
  if (queue->dispatch) drop_dispatch(*queue);
  queues_.remove_if([&](const Queue& other) { return &other == queue; });
  end_orphaned_watches();
}

bool Dispatcher::serve_aql_queues() {
  bool served_any = false;
  // One queue's packet may be what another's barrier waits for.
  for (bool served = true; served; served_any |= served) {
    served = false;
    for (Queue& queue : queues_) served |= serve(queue);
  }
  return served_any;
}

bool Dispatcher::serve(Queue& queue) {
  if (queue.layout.type != QueueType::Aql || !queue.takes_work() || queue.dispatch) return false;
  const uint64_t read_index = queue.aql().read_index();
  const std::optional<DispatchPacket> packet = queue.aql().advance();
  return (packet && begin_dispatch(queue, *packet)) || queue.aql().read_index() != read_index;
}

bool Dispatcher::begin_dispatch(Queue& queue, const DispatchPacket& packet) {
  AqlQueue& aql = queue.aql();
  std::variant<Launch, QueueError> decoded = Launch::decode(machine_, packet);
  if (const QueueError* const error = std::get_if<QueueError>(&decoded)) {
    aql.fail(*error);
    return false;
  }
  RunningDispatch dispatch{.queue = queue.id,
                           .ring = queue.layout.ring,
                           .gpu = queue.layout.gpu,
                           .launch = std::get<Launch>(std::move(decoded)),
                           .supervision = &supervision_};
  const uint64_t waves = dispatch.launch.workgroups() * dispatch.launch.waves_per_workgroup();
  if (waves == 0) {
    aql.finish_packet();
    return true;
  }
  dispatch.private_slots = most_resident_workgroups(dispatch.launch, queue.layout);
  if (!reserve_private_memory(dispatch, aql.shared())) return false;
  if (trap_handler_ != nullptr) {
    dispatch.launch.add_to_mode(launch_overrides_.mode);
    machine_.code.invalidate();  // Its debugger may have written to it.
  }
  dispatch.id = ++listener_.ids->dispatch;
  dispatch.first_wave = listener_.ids->wave.fetch_add(waves) + 1;
  dispatch.belongs_to_runtime = is_runtime_code(dispatch.launch.entry());
  dispatch.unstarted = {{0, dispatch.launch.workgroups()}};
  queue.dispatch = std::move(dispatch);
  scheduler_->begin(*queue.dispatch);
  if (machine_.observer) machine_.observer->dispatch_began(*queue.dispatch);
  if (machine_.recorder) machine_.recorder->dispatch_began(*queue.dispatch);
  return true;
}

unsigned Dispatcher::most_resident_workgroups(const Launch& launch,
                                              const QueueLayout& layout) const {
  const unsigned waves = launch.waves_per_workgroup();
  const uint64_t most = std::min<uint64_t>(launch.workgroups(), kMaxResidentWaves / waves);
  if (layout.context_save_size <= layout.control_stack_size) return most;
  // The context-save area is as large as a real GPU's registers and LDS, which bound it there.
  const uint64_t each = context_save::workgroup_size(machine_.family, launch.saved_shape(), waves);
  return std::clamp<uint64_t>((layout.context_save_size - layout.control_stack_size) / each, 1,
                              most);
}

bool Dispatcher::reserve_private_memory(RunningDispatch& dispatch, amd_queue_t& shared) {
  Launch& launch = dispatch.launch;
  const uint64_t slot_size = launch.waves_per_workgroup() * launch.private_bytes_per_wave();
  if (slot_size == 0) return true;
  // As on hardware, a shortage means fewer waves at a time.
  for (; dispatch.private_slots != 0; dispatch.private_slots /= 2) {
    if (const auto memory = private_memory_.allocate(dispatch.private_slots * slot_size)) {
      map_private_memory(memory->end);
      dispatch.private_memory = *memory;
      launch.set_private_memory(*memory, shared);
      return true;
    }
  }
  return false;
}

bool Dispatcher::is_runtime_code(uint64_t address) const {
  if (trap_handler_ != nullptr) return false;  // To the hardware, all kernels are alike.
  // ROCr's kernels are in no code object. They alone are in system memory.
  const std::optional<Mapping> mapping = machine_.memory.mapping_at(address);
  return (mapping && !mapping->is_vram) ||
         std::ranges::any_of(runtime_code_,
                             [&](AddressRange code) { return code.contains(address); });
}

void Dispatcher::finish_dispatch(Queue& queue) {
  drop_dispatch(queue);
  queue.aql().finish_packet();
}

void Dispatcher::map_private_memory(uint64_t end) {
  Window& unused = unused_private_memory_;
  if (end <= unused.range.begin) return;
  const Window used{{unused.range.begin, end}, unused.host, unused.writable};
  machine_.memory.map({.window = used, .is_vram = true});
  unused.host += used.range.size();
  unused.range.begin = end;
}

void Dispatcher::drop_dispatch(Queue& queue) {
  for (const std::unique_ptr<Workgroup>& workgroup : queue.dispatch->resident) {
    if (workgroup->is_scheduled) scheduler_->remove(*workgroup);
    resident_waves_[queue.layout.gpu] -= workgroup->dispatch->launch.waves_per_workgroup();
  }
  scheduler_->end(*queue.dispatch);
  if (machine_.observer) machine_.observer->dispatch_ended(*queue.dispatch);
  if (machine_.recorder) machine_.recorder->dispatch_ended(*queue.dispatch);
  private_memory_.release(queue.dispatch->private_memory);
  queue.dispatch.reset();
  if (spare_workgroups_.size() > kMaxSpareWorkgroups) spare_workgroups_.resize(kMaxSpareWorkgroups);
}

std::vector<SdmaQueue*> Dispatcher::borrow_copy_queues() {
  std::vector<SdmaQueue*> ready;
  if (copy_queues_lent_) return ready;
  for (Queue& queue : queues_) {
    SdmaQueue* const engine = std::get_if<SdmaQueue>(&queue.engine);
    if (engine != nullptr && queue.takes_work() && !queue.awaits_debugger &&
        engine->has_packets()) {
      ready.push_back(engine);
    }
  }
  copy_queues_lent_ = !ready.empty();
  return ready;
}

void Dispatcher::return_copy_queues() {
  copy_queues_lent_ = false;
  for (Queue& queue : queues_) {
    SdmaQueue* const engine = std::get_if<SdmaQueue>(&queue.engine);
    if (engine == nullptr) continue;
    std::vector<WatchHit> hits = engine->take_finished_hits();
    if (!hits.empty() && listener_.on_events) report_transfer(queue, std::move(hits));
  }
}

bool Dispatcher::can_start_workgroup(const Queue& queue) const {
  if (!queue.dispatch || !queue.takes_work() || std::get<AqlQueue>(queue.engine).has_failed()) {
    return false;
  }
  const RunningDispatch& dispatch = *queue.dispatch;
  if (dispatch.unstarted.empty()) return false;
  if ((supervision_.holds_launches || supervision_.confinement) && !dispatch.belongs_to_runtime) {
    return false;
  }
  // Every dispatch may have one workgroup, so that a full device does not hold up a copy kernel.
  return dispatch.occupied_slots == 0 ||
         (dispatch.occupied_slots < dispatch.private_slots &&
          resident_waves_[dispatch.gpu] + dispatch.launch.waves_per_workgroup() <=
              kMaxResidentWaves);
}

bool Dispatcher::has_turns() const {
  return scheduler_->waiting() != 0 || std::ranges::any_of(queues_, [&](const Queue& queue) {
           return can_start_workgroup(queue);
         });
}

std::optional<Turn> Dispatcher::begin_turn() {
  Queue* next = nullptr;  // Queues start workgroups in rotation.
  for (Queue& queue : queues_) {
    if (!can_start_workgroup(queue)) continue;
    if (next == nullptr || (next->id <= last_queue_started_ && queue.id > last_queue_started_)) {
      next = &queue;
    }
  }
  std::optional<Turn> turn = scheduler_->next(next != nullptr);
  while (turn && turn->workgroup != nullptr && trap_handler_ != nullptr) {
    Queue& queue = queue_of(*turn->workgroup);
    if (!queue.is_suspended) break;
    queue.set_aside.push_back(turn->workgroup);
    turn = scheduler_->next(next != nullptr);
  }
  if (!turn) return turn;
  if (turn->workgroup == nullptr) {
    last_queue_started_ = next->id;
    turn->workgroup = &start_workgroup(*next->dispatch);
  }
  turn->workgroup->is_scheduled = false;
  turn->workgroup->has_turn = true;
  return turn;
}

bool Dispatcher::end_turn(Workgroup& workgroup, uint64_t executed) {
  scheduler_->count(executed);
  workgroup.has_turn = false;
  if (!workgroup.is_listed) end_batch(workgroup, executed);
  return settle(workgroup);
}

Workgroup& Dispatcher::start_workgroup(RunningDispatch& dispatch) {
  if (spare_workgroups_.empty()) spare_workgroups_.push_back(std::make_unique<Workgroup>());
  const unsigned unused_slot = dispatch.occupied_slots++;
  Workgroup& workgroup = *dispatch.starting.emplace_back(std::move(spare_workgroups_.back()));
  spare_workgroups_.pop_back();

  workgroup.dispatch = &dispatch;
  AddressRange& lowest = dispatch.unstarted.back();
  workgroup.become(lowest.begin);
  workgroup.is_listed = false;
  if (launch_overrides_.halts || launch_overrides_.course) {
    override_launch(workgroup);
    dispatch.batch_size = 1;
  }
  workgroup.batch_end = lowest.begin += std::min(dispatch.batch_size, lowest.size());
  if (lowest.empty()) dispatch.unstarted.pop_back();
  workgroup.private_slot = dispatch.freed_slots.empty() ? unused_slot : dispatch.freed_slots.back();
  if (!dispatch.freed_slots.empty()) dispatch.freed_slots.pop_back();

  resident_waves_[dispatch.gpu] += dispatch.launch.waves_per_workgroup();
  return workgroup;
}

// Workgroups start only as threads fall free. Hardware would be full by now.
void Dispatcher::fill_device(Queue& queue) {
  queue.dispatch->batch_size = 1;
  while (can_start_workgroup(queue)) {
    Workgroup& workgroup = start_workgroup(*queue.dispatch);
    make_resident(workgroup);
    schedule(workgroup);
  }
}

void Dispatcher::schedule(Workgroup& workgroup) {
  if (!std::exchange(workgroup.is_scheduled, true)) scheduler_->add(workgroup);
}

bool Dispatcher::settle(Workgroup& workgroup) {
  if (trap_handler_ != nullptr) trap_handler_->note_motion(workgroup);
  bool can_run = false;
  for (unsigned i = 0; i < workgroup.waves.size(); ++i) {
    ResidentWave& wave = workgroup.waves[i];
    if (wave.event && wave.standing == ResidentWave::Standing::Live) publish_event({&workgroup, i});
    if (wave.phase == ResidentWave::Phase::Ended) wave.standing = ResidentWave::Standing::Gone;
    can_run |= workgroup.can_run(i);
  }
  if (!workgroup.hits.empty()) {
    for (const WatchHit& hit : workgroup.hits.take()) workgroup.dispatch->hits.add(hit);
  }
  if (can_run) schedule(workgroup);
  const bool has_finished = workgroup.has_ended() && retire(workgroup);
  if (!owned_watches_.empty()) end_orphaned_watches();
  return has_finished;
}

bool Dispatcher::retire(Workgroup& workgroup) {
  RunningDispatch& dispatch = *workgroup.dispatch;
  Queue& queue = queue_of(workgroup);
  if (std::exchange(workgroup.is_scheduled, false)) scheduler_->remove(workgroup);
  resident_waves_[dispatch.gpu] -= dispatch.launch.waves_per_workgroup();
  --dispatch.occupied_slots;
  dispatch.freed_slots.push_back(workgroup.private_slot);

  const auto place =
      std::ranges::lower_bound(dispatch.resident, workgroup.index, {}, &Workgroup::index);
  spare_workgroups_.push_back(std::move(*place));
  dispatch.resident.erase(place);

  if (dispatch.occupied_slots != 0 || !dispatch.unstarted.empty()) return false;
  if (!dispatch.hits.empty() && listener_.on_events) {
    report_transfer(queue, dispatch.hits.take());
    return false;
  }
  finish_dispatch(queue);
  return true;
}

}  // namespace wavestep::vgpu
