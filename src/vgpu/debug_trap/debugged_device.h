#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "vgpu/debug_trap/address_watches.h"
#include "vgpu/debug_trap/exception_board.h"
#include "vgpu/debug_trap/saved_queue.h"
#include "vgpu/device/device.h"
#include "wire/debug_trap.h"

namespace wavestep::vgpu {

wire::QueueEntry entry_of(const QueueStatus& queue, std::span<const wire::DeviceEntry> gpus);

/// The hardware's side of a debug session: the trap handler, the debug registers and the saving of
/// waves. It exists while the process has both a debugger and an enabled runtime. The methods take
/// the device's lock, and are for one thread at a time.
class DebuggedDevice final : TrapHandler {
 public:
  DebuggedDevice(Device& device, std::span<const wire::DeviceEntry> gpus, ExceptionBoard& board);
  DebuggedDevice(const DebuggedDevice&) = delete;
  DebuggedDevice& operator=(const DebuggedDevice&) = delete;
  /// Lets every queue and wave go on, as if there had been no debugger.
  ~DebuggedDevice() override;

  /// Each gives how many it has done, and marks the ids of the others.
  unsigned suspend(std::span<uint32_t> queues, wire::ExceptionMask cleared);
  unsigned resume(std::span<uint32_t> queues);
  /// For a queue that is to be destroyed, and so cannot be suspended any more. False while it is.
  bool release(uint32_t queue);
  /// For a core file. Suspended queues stay as the debugger has left them.
  void save_running_queues();
  void note_writes(std::span<const AddressRange> addresses);

  /// Gives the traps that were enabled before.
  uint32_t override_traps(uint32_t enabled, uint32_t changed);
  void set_launch_mode(wire::LaunchMode mode);
  std::optional<unsigned> set_watch(unsigned gpu,
                                    const wire::DebugTrapArguments::SetWatch& request);
  bool clear_watch(unsigned gpu, unsigned number);

  /// Of the first violation on that GPU.
  std::optional<kfd_hsa_memory_exception_data> violation(unsigned gpu, bool forget);
  void send_violation(unsigned gpu);
  /// False if there is no such queue, or the runtime does not listen.
  bool send_to_runtime(uint32_t queue, wire::ExceptionMask exceptions);

 private:
  struct Queue {
    QueueStatus status;
    wire::QueueEntry entry;
    SavedQueue waves;
    bool is_suspended = false;
    bool is_doomed = false;
    bool has_failed = false;
  };

  Verdict take_trap(Workgroup& workgroup, unsigned index) override;
  void note_motion(const Workgroup& workgroup) override;
  /// Executes the instruction at which the wave has stopped, if hardware would have. False if that
  /// leaves no reason to trap.
  bool catch_up(Workgroup& workgroup, unsigned index);
  /// How far a trap leaves the pc past an instruction that had no effect.
  uint64_t distance_skipped(const WaveEvent& event) const;

  Queue* find_queue(uint32_t driver_id);
  Queue& queue_of(const Workgroup& workgroup);
  /// Catches up with the queues that the runtime has made and destroyed.
  void list_queues();
  bool resume(Queue& queue);
  void apply_launch_overrides();

  Device& device_;
  Machine& machine_;
  Dispatcher& dispatcher_;
  const std::span<const wire::DeviceEntry> gpus_;
  ExceptionBoard& board_;

  // All under the device's lock.
  TurnRunner runner_;
  std::map<uint64_t, Queue> queues_;  ///< By `QueueStatus::id`.
  AddressWatches watches_;
  std::map<unsigned, kfd_hsa_memory_exception_data> violations_;  ///< By GPU.
  uint32_t enabled_traps_ = 0;
  wire::LaunchMode launch_mode_ = wire::LaunchMode::Normal;
};

}  // namespace wavestep::vgpu
