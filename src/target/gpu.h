#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"
#include "support/child_process.h"
#include "support/dwarf_registers.h"
#include "target/gpu_objects.h"
#include "target/motion.h"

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

/// The GPUs of one debugged process. Used from one thread.
///
/// A wave is *stopped* from the moment that it has a `WaveStop` to report until it is resumed.
/// Apart from that, the whole device can be *held*: no wave moves and none starts, and each
/// carries on with its motion when the hold ends. A wave's registers, calls and private and local
/// memory can be used while it is stopped or the device is held; otherwise, or if the wave is
/// gone, those calls throw `Error`.
///
/// The runtime's own kernels have waves and dispatches like any other, but never stop.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// Adds what the program needs in its environment to reach this GPU.
  virtual void prepare_environment(Environment& environment) = 0;
  /// The debugged process exists, and has not run yet. `client` outlives this object's use.
  virtual void attach(pid_t process, GpuClient& client) = 0;
  /// The host has loaded or unloaded a library, which may be the runtime. Also called after exec.
  virtual void host_libraries_changed() = 0;

  /// Readable when `poll` has something to do.
  virtual int event_fd() const = 0;
  /// Serves the back end's own needs, and gives the stops since the last call. Never blocks.
  virtual std::vector<WaveStop> poll() = 0;

  /// Returns when no wave moves. Holds nest.
  virtual void hold() = 0;
  virtual void release() = 0;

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
  /// Hands the exception that stopped a wave to the runtime. The wave never moves again.
  virtual void deliver_exception(WaveId wave) = 0;
  /// Whether the wave is waiting for others of its workgroup. May be asked at any time.
  virtual bool waits_at_barrier(WaveId wave) = 0;

  /// Effective on return, also for running waves. A wave whose EXEC is zero passes a breakpoint.
  /// Not counted: one removal undoes any number of insertions.
  virtual void insert_breakpoint(uint64_t address) = 0;
  virtual void remove_breakpoint(uint64_t address) = 0;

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
};

}  // namespace wavestep::target
