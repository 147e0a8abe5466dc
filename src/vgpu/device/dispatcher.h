#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "vgpu/device/aql_queue.h"
#include "vgpu/device/range_allocator.h"
#include "vgpu/device/scheduler.h"
#include "vgpu/device/sdma_queue.h"
#include "vgpu/device/trap_handler.h"
#include "vgpu/device/turn_runner.h"
#include "vgpu/device/workgroup.h"

namespace wavestep::vgpu {

/// The last ids given out. A process keeps counting when it execs, and so gets another device.
struct IdCounters {
  std::atomic<uint64_t> queue = 0;
  std::atomic<uint64_t> dispatch = 0;
  std::atomic<uint64_t> wave = 0;
};

struct WaveHandle {
  Workgroup* workgroup = nullptr;
  unsigned index = 0;

  ResidentWave& wave() const { return workgroup->waves[index]; }
};

/// Who hears of waves' events. Both are called under the device's lock, on any thread.
struct WaveListener {
  /// If set, waves stay stopped for a debugger, and this says that there are events to take.
  std::function<void()> on_events;
  /// Otherwise exceptions go to the runtime, and this sees the first of each queue beforehand.
  std::function<void(const WaveEvent&, WaveHandle)> on_exception;
  std::shared_ptr<IdCounters> ids = std::make_shared<IdCounters>();
};

struct WatchEvents {
  /// A copy or fill whose data has moved. Its queue waits for `Dispatcher::resume_queue`.
  struct Transfer {
    uint64_t queue = 0;
    std::vector<WatchHit> hits;
    const RunningDispatch* dispatch = nullptr;  ///< If one of the runtime's kernels did the work.
  };

  std::vector<Transfer> transfers;
  std::vector<uint64_t> ended;  ///< Watches whose wave or workgroup has ended.
};

/// The whole state of one process's GPU, memory apart: its queues, dispatches and waves. It has no
/// threads and no lock; `Device` lends it both.
class Dispatcher {
 public:
  Dispatcher(Machine& machine, Window private_memory, std::unique_ptr<Scheduler> scheduler,
             WaveListener listener);

  // For the driver. No turn or copy may be under way, except for `create_queue`.

  /// Gives the queue's driver id, or nothing if its memory is not mapped.
  std::optional<uint32_t> create_queue(const QueueLayout& layout);
  bool has_queue(uint32_t driver_id) { return find_queue(driver_id) != nullptr; }
  /// An inactive queue takes no packet and starts no workgroup.
  void set_queue_active(uint32_t driver_id, bool active);
  /// Its dispatch and waves vanish.
  void destroy_queue(uint32_t driver_id);
  bool has_watches() const { return supervision_.watches.has_value(); }
  /// Call after mapping memory. Registered host memory is watched at the GPU's address for it too.
  void place_watches();

  // For the threads that do the work.

  /// Finishes or begins every AQL packet that is ready. False if none was.
  bool serve_aql_queues();
  /// The caller advances the queue outside the lock, then gives it back.
  std::vector<SdmaQueue*> borrow_copy_queues();
  void return_copy_queues();

  bool has_turns() const;
  size_t waiting_workgroups() const { return scheduler_->waiting(); }
  std::optional<Turn> begin_turn();
  /// True if that finished a dispatch.
  bool end_turn(Workgroup& workgroup, uint64_t executed);

  // For a debugger. Lists are in ascending order of id.

  std::vector<QueueStatus> queues() const;
  std::vector<const RunningDispatch*> dispatches() const;
  std::optional<WaveHandle> find_wave(uint64_t id) const;
  /// By any of its waves, also one that has ended.
  Workgroup* find_workgroup(uint64_t wave) const;
  std::vector<WaveEvent> take_events();
  WatchEvents take_watch_events();
  /// The workgroup must not have a turn. The wave moves after `start_resumed`.
  void resume(WaveHandle handle, std::shared_ptr<const Motion> course);
  /// The same for a stopped wave that is to keep its course. Does nothing while its event waits.
  void carry_on(WaveHandle handle);
  /// Short steps are taken at once, on this thread, which is much faster than waking another.
  void start_resumed(TurnRunner& runner);
  void deliver_exception(WaveHandle handle);
  void resume_queue(uint64_t id);

  // For a debugger, while no turn or copy is under way.

  /// Null takes it away.
  void set_observer(std::shared_ptr<DeviceObserver> observer);
  void set_recorder(std::shared_ptr<Recorder> recorder);
  /// Sets `WaveListener::on_events`.
  void begin_debugging(std::function<void()> on_events);
  /// Forgets all that the debugger asked for, and lets every wave and queue go on.
  void end_debugging();
  /// Where HIP's own kernels are.
  void set_runtime_code(std::vector<AddressRange> code);
  /// The owner of a watch of local memory is `Workgroup::id`.
  void set_watches(const std::vector<Watch>& watches);
  void set_confinement(std::optional<std::vector<uint64_t>> waves);
  void hold_launches(bool held) { supervision_.holds_launches = held; }
  void set_breakpoint_filter(BreakpointFilter passes) {
    supervision_.passes_breakpoint = std::move(passes);
  }

  // For the driver's debug interface, while no turn or copy is under way.

  /// With a handler, all waves' events go to it, those of the runtime's kernels too.
  void set_trap_handler(TrapHandler* handler);
  void set_launch_overrides(LaunchOverrides overrides);
  /// Nothing on a suspended queue moves.
  void set_queue_suspended(uint32_t driver_id, bool suspended);
  RunningDispatch* dispatch_on(uint32_t driver_id);
  /// As `AqlQueue::raise`.
  bool send_to_runtime(uint32_t driver_id, uint64_t exceptions);

 private:
  struct Queue {
    uint64_t id = 0;
    uint32_t driver_id = 0;
    QueueLayout layout;
    std::variant<AqlQueue, SdmaQueue> engine;
    bool is_active = true;
    bool awaits_debugger = false;
    bool is_suspended = false;
    std::optional<RunningDispatch> dispatch;
    /// Workgroups whose turn came while it was suspended. They keep their order.
    std::vector<Workgroup*> set_aside;

    bool takes_work() const { return is_active && !is_suspended; }
    AqlQueue& aql() { return std::get<AqlQueue>(engine); }
  };

  Queue* find_queue(uint32_t driver_id);
  Queue& queue_of(const Workgroup& workgroup);
  bool serve(Queue& queue);
  /// False if the packet has to wait, or is bad.
  bool begin_dispatch(Queue& queue, const DispatchPacket& packet);
  unsigned most_resident_workgroups(const Launch& launch, const QueueLayout& layout) const;
  bool reserve_private_memory(RunningDispatch& dispatch, amd_queue_t& shared);
  void map_private_memory(uint64_t end);
  bool is_runtime_code(uint64_t address) const;
  void drop_dispatch(Queue& queue);
  void finish_dispatch(Queue& queue);

  bool can_start_workgroup(const Queue& queue) const;
  Workgroup& start_workgroup(RunningDispatch& dispatch);
  void override_launch(Workgroup& workgroup) const;
  void fill_device(Queue& queue);
  void schedule(Workgroup& workgroup);
  /// Publishes what happened in a turn. True if that finished a dispatch.
  bool settle(Workgroup& workgroup);
  void publish_event(WaveHandle handle);
  void enter_trap_handler(WaveHandle handle);
  void report_exception(WaveHandle handle);
  bool retire(Workgroup& workgroup);

  /// Lets a stopped wave move after `start_resumed`.
  void restart(WaveHandle handle);
  void end_orphaned_watches();
  void report_transfer(Queue& queue, std::vector<WatchHit> hits);

  Machine& machine_;
  std::unique_ptr<Scheduler> scheduler_;
  WaveListener listener_;
  RangeAllocator private_memory_;
  /// The part of it that has never been used. It is not mapped, so that wild pointers fault there.
  Window unused_private_memory_;

  std::list<Queue> queues_;
  uint64_t last_queue_started_ = 0;
  bool copy_queues_lent_ = false;
  std::vector<size_t> resident_waves_;  ///< On each GPU.
  /// The last to retire is the first to be used again, while its registers are in the cache.
  std::vector<std::unique_ptr<Workgroup>> spare_workgroups_;

  Supervision supervision_;
  std::vector<AddressRange> runtime_code_;
  std::vector<Watch> global_watches_;
  std::vector<Watch> owned_watches_;
  WatchEvents watch_events_;
  std::vector<WaveEvent> events_;
  std::vector<uint64_t> resumed_;

  TrapHandler* trap_handler_ = nullptr;
  LaunchOverrides launch_overrides_;
};

}  // namespace wavestep::vgpu
