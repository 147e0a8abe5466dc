#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "support/unique_fd.h"
#include "target/dbgapi/library.h"
#include "target/dbgapi/platform.h"
#include "target/gpu.h"

namespace wavestep::target::dbgapi {

/// The library's hold on one process: its events, its breakpoint in the host, and its queues.
///
/// Waves can be seen and changed only while their queue is suspended, which saves all of them to
/// memory. So between `keep_suspended` and `resume_queues` no queue is suspended twice.
class Attachment final : private LibraryClient {
 public:
  /// `on_load` runs in a private stop of the host, when the runtime may have loaded code. If the
  /// driver refuses, the client is warned and the process seems to have no GPU.
  Attachment(const Library& library, Platform& platform, pid_t process, GpuClient& client,
             std::function<void()> on_load);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() override;

  const Library& library() const { return library_; }
  const abi::Functions& api() const { return library_.api(); }
  abi::ProcessId id() const { return id_; }
  /// Readable when there may be events.
  int notifier() const { return notifier_; }
  /// Until then, the driver takes no request about waves or watches.
  bool has_runtime() const { return has_runtime_; }
  /// A program may shut the runtime down and start it again.
  unsigned runtimes_ended() const { return runtimes_ended_; }

  /// The client knows the process's image now. Hooks that it got earlier would have been dropped.
  void start_hooks();
  /// The next wave that has stopped or ended. Other events are dealt with on the way.
  std::optional<WaveId> next_wave_event();
  void pass_on_warnings();

  /// From now on, a queue that the library suspends stays so.
  void keep_suspended();
  /// Suspends all queues, and gives their waves in ascending order.
  const std::vector<WaveId>& suspend_queues();
  void resume_queues();

  /// With all waves halted, makes the context-save areas show what the library has done to them.
  void write_back();

  template <class Handle>
  std::vector<Handle> list(abi::GetList<Handle> function) const {
    size_t count = 0;
    Handle* handles = nullptr;
    library_.check(function(id_, &count, &handles, nullptr));
    std::vector<Handle> all = Library::adopt(handles, count);
    std::ranges::sort(all);
    return all;
  }

  /// Raw: breakpoints show. For global memory no wave is needed. Give the number of bytes moved.
  size_t read(uint64_t address, ByteSpan out, abi::AddressSpaceId space = abi::kAddressSpaceGlobal,
              WaveId wave = {}, uint32_t lane = abi::kLaneNone) const;
  size_t write(uint64_t address, ByteView data,
               abi::AddressSpaceId space = abi::kAddressSpaceGlobal, WaveId wave = {},
               uint32_t lane = abi::kLaneNone) const;

 private:
  std::optional<pid_t> pid() override { return pid_; }
  bool insert_breakpoint(uint64_t address, abi::BreakpointId id) override;
  void remove_breakpoint(abi::BreakpointId id) override;
  ssize_t transfer(uint64_t address, size_t size, void* to, const void* from) override;

  void add_hook(abi::BreakpointId breakpoint, uint64_t address);
  void on_runtime(abi::RuntimeState state);
  size_t moved(abi::Status status, uint64_t count) const;

  const Library& library_;
  Platform& platform_;
  std::optional<pid_t> pid_;
  GpuClient& client_;
  std::function<void()> on_load_;
  UniqueFd memory_;
  std::map<abi::BreakpointId, uint64_t> breakpoints_;
  bool takes_hooks_ = false;
  abi::ProcessId id_{};
  int notifier_ = -1;
  bool has_runtime_ = false;
  unsigned runtimes_ended_ = 0;
  bool keeps_suspended_ = false;
  std::optional<std::vector<WaveId>> suspended_waves_;
};

}  // namespace wavestep::target::dbgapi
