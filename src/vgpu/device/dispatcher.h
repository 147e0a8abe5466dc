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
#include "vgpu/device/turn_runner.h"
#include "vgpu/device/workgroup.h"

namespace wavestep::vgpu {

/// The last ids given out. A process keeps counting when it execs, and so gets another device.
struct IdCounters {
  std::atomic<uint64_t> queue = 0;
  std::atomic<uint64_t> dispatch = 0;
  std::atomic<uint64_t> wave = 0;
};

/// Who hears of waves' events. Both are called under the device's lock, on any thread.
struct WaveListener {
  /// If set, waves stay stopped for a debugger, and this says that `take_events` has news.
  std::function<void()> on_events;
  /// Otherwise exceptions go to the runtime, and this sees the first of each queue beforehand.
  std::function<void(const WaveEvent&)> on_exception;
  std::shared_ptr<IdCounters> ids = std::make_shared<IdCounters>();
};

struct WaveHandle {
  Workgroup* workgroup = nullptr;
  unsigned index = 0;

  ResidentWave& wave() const { return workgroup->waves[index]; }
};

/// The whole state of one process's GPU, memory apart: its queues, dispatches and waves. It has no
/// threads and no lock; `Device` lends it both.
class Dispatcher {
 public:
  Dispatcher(Machine& machine, AddressRange private_memory, std::unique_ptr<Scheduler> scheduler,
             WaveListener listener);

  // For the driver. No turn or copy may be under way, except for `create_queue`.

  /// Gives the queue's driver id, or nothing if its memory is not mapped.
  std::optional<uint32_t> create_queue(const QueueLayout& layout);
  bool has_queue(uint32_t driver_id) { return find_queue(driver_id) != nullptr; }
  /// An inactive queue takes no packet and starts no workgroup.
  void set_queue_active(uint32_t driver_id, bool active);
  /// Its dispatch and waves vanish.
  void destroy_queue(uint32_t driver_id);

  // For the threads that do the work.

  /// Finishes or begins every AQL packet that is ready. False if none was.
  bool serve_aql_queues();
  /// The caller advances the queue outside the lock, then gives it back.
  std::vector<SdmaQueue*> borrow_copy_queues();
  void return_copy_queues() { copy_queues_lent_ = false; }

  bool has_turns() const;
  size_t waiting_workgroups() const { return scheduler_->waiting(); }
  std::optional<Turn> begin_turn();
  /// True if that finished a dispatch.
  bool end_turn(Workgroup& workgroup, uint64_t executed);

  // For a debugger. Lists are in ascending order of id.

  std::vector<QueueStatus> queues() const;
  std::vector<const RunningDispatch*> dispatches() const;
  std::optional<WaveHandle> find_wave(uint64_t id) const;
  std::vector<WaveEvent> take_events();
  /// The workgroup must not have a turn. The wave moves after `start_resumed`.
  void resume(WaveHandle handle, std::shared_ptr<const Course> course);
  /// Short steps are taken at once, on this thread, which is much faster than waking another.
  void start_resumed(TurnRunner& runner);
  void deliver_exception(WaveHandle handle);

 private:
  struct Queue {
    uint64_t id = 0;
    uint32_t driver_id = 0;
    QueueLayout layout;
    std::variant<AqlQueue, SdmaQueue> engine;
    bool is_active = true;
    std::optional<RunningDispatch> dispatch;

    AqlQueue& aql() { return std::get<AqlQueue>(engine); }
  };

  Queue* find_queue(uint32_t driver_id);
  Queue& queue_of(const Workgroup& workgroup);
  bool serve(Queue& queue);
  /// False if the packet has to wait, or is bad.
  bool begin_dispatch(Queue& queue, const DispatchPacket& packet);
  bool reserve_private_memory(RunningDispatch& dispatch, amd_queue_t& shared);
  void drop_dispatch(Queue& queue);

  bool can_start_workgroup(const Queue& queue) const;
  Workgroup& start_workgroup(RunningDispatch& dispatch);
  void schedule(Workgroup& workgroup);
  /// Publishes what happened in a turn. True if that finished a dispatch.
  bool settle(Workgroup& workgroup);
  void publish_event(WaveHandle handle);
  bool retire(Workgroup& workgroup);

  Machine& machine_;
  std::unique_ptr<Scheduler> scheduler_;
  WaveListener listener_;
  RangeAllocator private_memory_;

  std::list<Queue> queues_;
  uint64_t last_queue_started_ = 0;
  bool copy_queues_lent_ = false;
  size_t resident_waves_ = 0;
  /// The last to retire is the first to be used again, while its registers are in the cache.
  std::vector<std::unique_ptr<Workgroup>> spare_workgroups_;

  std::vector<WaveEvent> events_;
  std::vector<uint64_t> resumed_;
};

}  // namespace wavestep::vgpu
