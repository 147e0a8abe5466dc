#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"
#include "support/child_process.h"
#include "support/dwarf_registers.h"
#include "support/motion.h"
#include "target/gpu_objects.h"

namespace wavestep::target {

/// What a GPU back end needs from the debugger, after amd-dbgapi's callbacks. A back end calls
/// these only from inside a call to `Gpu`, so always on the debugger's thread.
class GpuClient {
 public:
  virtual ~GpuClient() = default;

  /// The address of a function or variable in the host process, by its linkage name.
  virtual std::optional<uint64_t> find_host_symbol(std::string_view name) = 0;
  /// Gives the number of bytes read.
  virtual size_t read_host_memory(uint64_t address, ByteSpan out) = 0;
  /// Runs `action` in a private stop whenever a host thread reaches `address`.
  virtual void add_host_hook(uint64_t address, std::function<void()> action) = 0;
  /// The full list. No kernel of a new code object starts before this returns, and the image of a
  /// "memory://" one is readable until then.
  virtual void code_objects_changed(const std::vector<CodeObject>& loaded) = 0;
  /// Another process is about to use the GPU, while the debugged one is not using it. It has loaded
  /// no code, and waits until the next `poll`: time enough to `attach` it.
  virtual void other_process_starts(pid_t) {}
  /// Where the kernels of the loaded code objects begin, other than the runtime's own.
  virtual std::vector<uint64_t> kernel_entries() { return {}; }
  virtual void warn(std::string_view) {}
};

/// One call that a wave has made and not yet returned from.
struct CallRecord {
  uint64_t return_address = 0;
  uint32_t stack_pointer = 0;  ///< The caller's s32 and s33.
  uint32_t frame_pointer = 0;
  LaneMask exec = 0;  ///< The lanes that made the call.
};

/// Capability: the back end saw the calls being made, so stacks need no call-frame information.
class CallHistory {
 public:
  virtual ~CallHistory() = default;
  /// Outermost first.
  virtual std::vector<CallRecord> calls(WaveId wave) = 0;
};

/// Capability: the back end can run a copy of a wave ahead.
class LaneForecast {
 public:
  virtual ~LaneForecast() = default;
  /// For each of some inactive lanes, the first few instructions that it will execute, beginning
  /// with the one that turns it on. Empty where that is not known.
  virtual std::map<unsigned, std::vector<uint64_t>> rejoin_paths(WaveId wave, LaneMask lanes) = 0;
};

class Checks;
class HitFilters;
class Recording;
class Snapshots;

/// The GPUs of one debugged process. Used from one thread.
///
/// A wave is *stopped* from the moment that it has a `WaveStop` to report, or from `stop`, until it
/// is resumed. Apart from that, the whole device can be *held*: no wave moves and none starts, and
/// each carries on with its motion when the hold ends. A wave's registers, calls and private and
/// local memory can be used while it `is_halted`; otherwise, or if the wave is gone, those calls
/// throw `Error`.
///
/// The runtime's own kernels have waves and dispatches like any other, but never stop.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// Adds what the program needs in its environment to reach this GPU.
  virtual void prepare_environment(Environment& environment) = 0;
  /// Makes this the debugged process, having detached any other. If it uses the GPU already, the
  /// next `poll` gives its code objects. `client` is in use until the process is detached.
  virtual void attach(pid_t process, GpuClient& client) = 0;
  /// Drops all breakpoints, watches, holds and motions. Waves go on, exceptions go to the runtime,
  /// and `poll` need not be called any more.
  virtual void detach() = 0;
  /// The host has loaded or unloaded a library, which may be the runtime. Also called after exec.
  virtual void host_libraries_changed() = 0;
  /// The process has exec'd. Its breakpoints and watches are about to be replaced.
  virtual void image_replaced() {}

  /// Readable when `poll` has something to do.
  virtual int event_fd() const = 0;
  /// Serves the back end's own needs, and gives the stops since the last call. Never blocks.
  virtual std::vector<WaveStop> poll() = 0;
  /// The rest of the news. Call it after each `poll`.
  virtual WatchEvents poll_watches() = 0;

  /// Returns when no wave moves. Holds nest.
  virtual void hold() = 0;
  virtual void release() = 0;
  /// Until `end_confinement`, only these waves move and none starts. The others keep their motions.
  /// Copies and the runtime's kernels go on. Replaces an earlier confinement.
  virtual void confine(std::span<const WaveId> waves) = 0;
  virtual void end_confinement() = 0;
  /// While they are held, no wave starts but the runtime's.
  virtual void hold_launches(bool held) = 0;

  // In ascending order of id. Only dispatches that have started and not finished.
  virtual std::vector<Agent> agents() = 0;
  virtual std::vector<Queue> queues() = 0;
  virtual std::vector<Dispatch> dispatches() = 0;
  virtual std::vector<Wave> waves() = 0;
  virtual std::optional<Wave> find_wave(WaveId wave) = 0;
  virtual std::optional<Dispatch> find_dispatch(DispatchId dispatch) = 0;

  /// Gives stopped or held waves a new motion. A wave stopped by an exception tries its
  /// instruction again. Waves that are gone are ignored.
  virtual void resume(std::span<const WaveId> waves, const Motion& motion) = 0;
  /// Lets stopped waves go on with the motion that they had, or run if that is complete. Unlike
  /// `resume`, it passes only a breakpoint or an arrival that the wave has reported.
  virtual void carry_on(std::span<const WaveId> waves) = 0;
  /// Stops waves at once, with no `WaveStop`. Gives those that were not stopped before.
  virtual std::vector<WaveId> stop(std::span<const WaveId> waves) = 0;
  /// Whether the wave is stopped, held, or left out of a confinement. False if it is gone.
  virtual bool is_halted(WaveId wave) = 0;
  /// Hands the exception that stopped a wave to the runtime. The wave never moves again.
  virtual void deliver_exception(WaveId wave) = 0;
  /// Whether the wave is waiting for others of its workgroup. May be asked at any time.
  virtual bool waits_at_barrier(WaveId wave) = 0;

  /// Effective on return, also for running waves. A wave whose EXEC is zero passes a breakpoint.
  /// Not counted: one removal undoes any number of insertions.
  virtual void insert_breakpoint(uint64_t address) = 0;
  virtual void remove_breakpoint(uint64_t address) = 0;

  /// Replaces all watches, with effect on return. Memory need not be mapped yet. Host memory that
  /// is or becomes registered is also watched at the address that the GPU has for it. A wave stops
  /// before its access each time that it is resumed there, until `complete_access`; or, on
  /// hardware, once after it.
  virtual void set_watches(std::span<const Watch> watches) = 0;
  /// What the GPU cannot see of a watch that has been set, as a sentence for the user.
  virtual std::optional<std::string> watch_gap(WatchId) { return std::nullopt; }
  /// Executes the instruction at a `Watch` stop at once, also during a hold, and leaves the wave
  /// stopped after it. Gives the exception, if it raises one instead.
  virtual std::optional<WaveStop> complete_access(WaveId wave) = 0;
  /// Answers a `TransferStop`.
  virtual void resume_queue(QueueId queue) = 0;
  /// The host's address for a byte of registered memory. Any other address is given back.
  virtual uint64_t host_address_of(uint64_t address) = 0;

  /// Whether memory faults and watches stop a wave at the very instruction.
  virtual bool is_precise() const = 0;
  /// Asks for that, at a cost in speed. Gives `is_precise()`.
  virtual bool set_precise_memory(bool wanted) = 0;
  /// Whether arithmetic exceptions do.
  virtual bool has_precise_arithmetic() const { return true; }

  /// Nothing if the wave has no such register. A vector register is four bytes for each lane.
  virtual std::optional<Bytes> read_register(WaveId wave, RegisterId id) = 0;
  virtual void write_register(WaveId wave, RegisterId id, ByteView value) = 0;

  /// Memory as a lane sees it. Both give the number of bytes moved, which is short at a fault.
  virtual size_t read_memory(WaveId wave, unsigned lane, Address address, ByteSpan out) = 0;
  virtual size_t write_memory(WaveId wave, unsigned lane, Address address, ByteView data) = 0;
  /// Global memory that is mapped on the GPU, whether or not the host can reach it. At any time.
  virtual size_t read_global(uint64_t address, ByteSpan out) = 0;
  virtual size_t write_global(uint64_t address, ByteView data) = 0;

  // Capabilities: null where the back end lacks them.
  virtual CallHistory* call_history() { return nullptr; }
  virtual LaneForecast* lane_forecast() { return nullptr; }
  virtual HitFilters* hit_filters() { return nullptr; }
  virtual Checks* checks() { return nullptr; }
  virtual Snapshots* snapshots() { return nullptr; }
  virtual Recording* recording() { return nullptr; }
};

}  // namespace wavestep::target
