#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "vgpu/debug_trap/debugged_device.h"
#include "vgpu/debug_trap/exception_board.h"
#include "vgpu/debug_trap/planted_traps.h"
#include "vgpu/debug_trap/request.h"

namespace wavestep::vgpu {

/// Copies as much of `data` as the debugger has asked for, and tells it the whole size. False if
/// its buffer is smaller than it says.
bool copy_out(ByteView data, ByteSpan buffer, uint32_t& size);

/// The operations of AMDKFD_IOC_DBG_TRAP between Enable and Disable. For one thread at a time.
class DebugSession {
 public:
  DebugSession(std::span<const wire::DeviceEntry> gpus, UniqueFd notifier,
               wire::ExceptionMask subscribed)
      : gpus_(gpus), board_(std::move(notifier), subscribed) {}

  /// Gives a count or a negated errno.
  int64_t serve(DebugRequest& request);

  /// There is a device only while the runtime is enabled.
  void set_runtime(const wire::RuntimeInfo& runtime, Device* device);
  void announce_runtime();
  /// True once for each time that the debugger has answered that.
  bool take_acknowledgement();

  std::optional<wire::QueueEntry> find_queue(uint32_t id);
  void announce_queue(uint32_t id);
  /// The runtime wants to destroy it. False while it is suspended.
  bool release_queue(uint32_t id);
  void announce_deletion(const wire::QueueEntry& queue);

  /// False if the runtime is not enabled.
  bool save_running_queues();
  void remove_breakpoints();

 private:
  using Arguments = wire::DebugTrapArguments;

  int64_t serve_on_hardware(Arguments& arguments, ByteSpan buffer);
  int send_runtime_event(const Arguments::Event& event);
  int override_traps(Arguments::LaunchOverride& request);
  int set_flags(uint32_t& flags);
  int change_queues(const Arguments& arguments, ByteSpan buffer);
  int query_event(Arguments::Event& event);
  int query_exception_info(Arguments::ExceptionInfo& request, ByteSpan buffer);
  template <class Entry, class SourceOf>
  int take_snapshot(std::span<const Entry> entries, SourceOf source_of,
                    Arguments::Snapshot& request, ByteSpan buffer);

  std::vector<wire::QueueEntry> queues();
  std::optional<unsigned> find_gpu(uint32_t gpu_id) const;

  const std::span<const wire::DeviceEntry> gpus_;
  ExceptionBoard board_;
  wire::RuntimeInfo runtime_{};
  unsigned acknowledgements_ = 0;
  uint32_t flags_ = 0;
  PlantedTraps breakpoints_;
  Device* device_ = nullptr;
  std::optional<DebuggedDevice> hardware_;
};

}  // namespace wavestep::vgpu
