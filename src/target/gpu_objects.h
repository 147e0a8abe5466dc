#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"
#include "support/lane_mask.h"

namespace wavestep::target {

// Each kind counts from 1 in each process, and no number is used twice.
enum class AgentId : uint64_t {};
enum class QueueId : uint64_t {};
enum class DispatchId : uint64_t {};
enum class WaveId : uint64_t {};

/// Chosen by the debugger.
enum class WatchId : uint64_t {};

using Dim3 = std::array<uint32_t, 3>;

struct Agent {
  AgentId id{};
  uint32_t driver_id = 0;
  std::string architecture;  ///< "gfx90a"
  std::string name;
  unsigned execution_units = 0;
  unsigned max_waves = 0;
  std::string pci_location;  ///< "0000:03:00.0"
  /// Where the generic address space has its 4 GiB windows on local and private memory.
  uint64_t local_aperture = 0;
  uint64_t private_aperture = 0;
};

struct Queue {
  enum class Type { Hsa, Dma };

  QueueId id{};
  AgentId agent{};
  uint32_t driver_id = 0;
  Type type = Type::Hsa;
  uint64_t read_index = 0;  ///< In packets. Only HSA queues number theirs.
  uint64_t write_index = 0;
  uint64_t ring_address = 0;
  uint64_t ring_size = 0;
};

struct Dispatch {
  enum class Scope { None, Agent, System };

  DispatchId id{};
  QueueId queue{};
  AgentId agent{};
  uint64_t ring_address = 0;  ///< Its queue's.
  uint64_t packet_index = 0;
  bool belongs_to_runtime = false;  ///< One of the runtime's own kernels.
  unsigned dimensions = 1;
  Dim3 grid{};  ///< In work-items.
  Dim3 workgroup{};
  bool barrier = false;
  Scope acquire = Scope::None;
  Scope release = Scope::None;
  uint32_t local_size = 0;    ///< Bytes for each workgroup, static and dynamic together.
  uint32_t private_size = 0;  ///< Bytes for each lane.
  uint64_t descriptor_address = 0;
  uint64_t entry_address = 0;
  uint64_t arguments_address = 0;
  uint64_t completion_signal = 0;
};

/// What stays the same for a wave's whole life.
struct Wave {
  WaveId id{};
  DispatchId dispatch{};
  QueueId queue{};
  AgentId agent{};
  Dim3 workgroup{};  ///< Its position in the grid, in workgroups.
  unsigned index_in_workgroup = 0;
  unsigned lane_count = 64;

  /// It began before there was a debugger, on a GPU that then notes neither dispatch nor position.
  /// `workgroup` only tells workgroups apart.
  bool is_stray() const { return dispatch == DispatchId{}; }
};

struct CodeObject {
  /// "file://PATH#offset=N&size=N" with PATH percent-encoded, or "memory://PID#offset=0xN&size=N".
  std::string uri;
  /// What is added to an address in the ELF file to get the address on the GPU.
  uint64_t load_bias = 0;

  bool operator==(const CodeObject&) const = default;
};

struct Watch {
  WatchId id{};
  Address address;  ///< Not in the generic space.
  uint64_t size = 0;
  bool reads = false;
  bool writes = false;
  /// Whose memory it is, outside the global space. Local memory is that of the wave's workgroup.
  WaveId wave{};
  unsigned lane = 0;
};

/// How one instruction or transfer touches one watch.
struct WatchedAccess {
  WatchId watch{};
  LaneMask lanes = 0;  ///< None for a transfer.
  bool reads = false;
  bool writes = false;
  /// If not, some of `lanes` touched either the watch or other memory close to it.
  bool is_certain = true;
};

/// A copy or fill has touched watched memory. All its data has moved, and the host has not been
/// told: its queue waits for `Gpu::resume_queue`.
struct TransferStop {
  QueueId queue{};
  std::vector<WatchedAccess> accesses;
  std::optional<Dispatch> dispatch;  ///< The runtime's kernel, unless a copy engine did the work.
  uint64_t address = 0;  ///< The first watched byte that it touched, as the watch has it.
};

struct WatchEvents {
  std::vector<TransferStop> transfers;
  /// Watches of local or private memory that has gone with its workgroup or wave.
  std::vector<WatchId> ended;
};

enum class WaveStopReason {
  Breakpoint,  ///< The pc is at the breakpoint, whose instruction has not run.
  Watch,       ///< The pc is at an instruction that is about to touch watched memory.
  Arrived,     ///< Its motion is complete.
  Exited,      ///< It ended during a motion other than Motion::run(). The wave is gone.
  DebugTrap,   ///< `s_trap 3`. The pc is past it, and the wave may go on.
  Finding,     ///< A check has found a bug in the instruction at the pc, and the wave may go on.
  // The rest are exceptions. The pc is at the instruction, which has had no effect.
  MemoryFault,
  ApertureViolation,
  IllegalInstruction,
  UnimplementedInstruction,  ///< A valid instruction that the virtual GPU lacks.
  ArithmeticException,       ///< One that the wave's MODE register enables.
  Abort,                     ///< `s_trap 2`: abort() and failed assertions.
  OtherTrap,
};

struct WaveStop {
  WaveId wave{};
  WaveStopReason reason = WaveStopReason::Breakpoint;
  /// For memory exceptions, where the back end knows: the first bad address, and who caused it.
  std::optional<uint64_t> fault_address;
  LaneMask fault_lanes = 0;
  bool fault_is_write = false;
  bool fault_is_read_only = false;  ///< The address is mapped, but not for writing.
  bool fault_is_private_overrun = false;
  /// For `ArithmeticException`, with `fault_lanes`. As in TRAPSTS, from bit 0: invalid operation,
  /// denormal input, division by zero, overflow, underflow, inexact, integer division by zero.
  unsigned arithmetic_causes = 0;
  std::vector<WatchedAccess> accesses;  ///< For `Watch`.
  /// Hardware stops a wave only after a watched access, a fault or an arithmetic exception.
  bool is_late = false;
  std::optional<uint64_t> culprit;  ///< The instruction that caused a late stop, if that is known.
};

}  // namespace wavestep::target
