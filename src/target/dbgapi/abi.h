#pragma once

// The part of amd-dbgapi's interface that Wavestep uses, so that it builds without the header.
// Names follow the header's, which lets tests/e2e/test_hardware.py hold each one against it.

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

#include "target/gpu_objects.h"

namespace wavestep::target::dbgapi::abi {

// A handle is a structure of one 64-bit number, and is passed just as the number would be.
enum class ArchitectureId : uint64_t {};
enum class ProcessId : uint64_t {};
enum class CodeObjectId : uint64_t {};
enum class WorkgroupId : uint64_t {};
enum class DisplacedSteppingId : uint64_t {};
enum class WatchpointId : uint64_t {};
enum class RegisterId : uint64_t {};
enum class AddressSpaceId : uint64_t {};
enum class EventId : uint64_t {};
enum class BreakpointId : uint64_t {};

constexpr AddressSpaceId kAddressSpaceGlobal{1};
constexpr uint32_t kLaneNone = UINT32_MAX;

enum class Status {
  Success = 0,
  Error = -1,
  ErrorNotAvailable = -4,
  ErrorNotSupported = -5,
  ErrorRestriction = -10,
  ErrorIllegalInstruction = -13,
  ErrorProcessExited = -17,
  ErrorInvalidQueueId = -19,
  ErrorInvalidDispatchId = -20,
  ErrorInvalidWaveId = -21,
  ErrorNoWatchpointAvailable = -31,
  ErrorMemoryAccess = -37,
  ErrorInvalidAddressSpaceConversion = -38,
  ErrorRegisterNotAvailable = -44,
  ErrorMemoryUnavailable = -50,  // Since 0.78.
};

enum class ArchitectureInfo {
  Name = 1,
  BreakpointInstructionSize = 5,
  BreakpointInstruction = 6,
  BreakpointInstructionPcAdjust = 7,
};
enum class InstructionKind { Unknown = 0, Terminate = 8, Barrier = 11 };

enum class ProcessInfo { Notifier = 1, WatchpointCount = 2, PreciseMemorySupported = 4 };
enum class Progress { Normal = 0, NoForward = 1 };
enum class WaveCreation { Normal = 0, Stop = 1 };
enum class MemoryPrecision { None = 0, Precise = 1 };

enum class CodeObjectInfo { UriName = 2, LoadAddress = 3 };
enum class AgentInfo {
  Name = 2,
  Architecture = 3,
  State = 4,
  PciDomain = 5,
  PciSlot = 6,
  ExecutionUnitCount = 9,
  MaxWavesPerExecutionUnit = 10,
  OsId = 11,
};
enum class AgentState { Supported = 1 };
enum class QueueInfo { Agent = 1, Type = 4, Address = 7, Size = 8, OsId = 9 };
enum class OsQueueType { HsaAql = 1, AmdSdma = 513, AmdSdmaXgmi = 514 };
enum class DispatchInfo {
  Queue = 1,
  Agent = 2,
  OsQueuePacketId = 5,
  Barrier = 6,
  AcquireFence = 7,
  ReleaseFence = 8,
  GridDimensions = 9,
  WorkgroupSizes = 10,
  GridSizes = 11,
  PrivateSegmentSize = 12,
  GroupSegmentSize = 13,
  KernelArgumentSegmentAddress = 14,
  KernelDescriptorAddress = 15,
  KernelCodeEntryAddress = 16,
  KernelCompletionAddress = 17,
};
enum class DispatchBarrier { Present = 1 };
enum class DispatchFenceScope { Agent = 1, System = 2 };

enum class WaveInfo {
  State = 1,
  StopReason = 2,
  Watchpoints = 3,
  Workgroup = 4,
  Dispatch = 5,
  Queue = 6,
  Agent = 7,
  Architecture = 9,
  Pc = 10,
  ExecMask = 11,
  WorkgroupCoord = 12,
  WaveNumberInWorkgroup = 13,
  LaneCount = 14,
};
enum class WaveState { Stop = 3 };
/// A set of these. `ApertureViolation` is also `AddressError` since 0.75.
enum class WaveStopReason {
  None = 0,
  Breakpoint = 1 << 0,
  Watchpoint = 1 << 1,
  SingleStep = 1 << 2,
  FpInputDenormal = 1 << 3,
  FpDivideBy0 = 1 << 4,
  FpOverflow = 1 << 5,
  FpUnderflow = 1 << 6,
  FpInexact = 1 << 7,
  FpInvalidOperation = 1 << 8,
  IntDivideBy0 = 1 << 9,
  DebugTrap = 1 << 10,
  AssertTrap = 1 << 11,
  Trap = 1 << 12,
  MemoryViolation = 1 << 13,
  ApertureViolation = 1 << 14,
  IllegalInstruction = 1 << 15,
  EccError = 1 << 16,
  FatalHalt = 1 << 17,
};
constexpr bool has(WaveStopReason set, WaveStopReason one) {
  return (static_cast<int>(set) & static_cast<int>(one)) != 0;
}
enum class ResumeMode { Normal = 0, SingleStep = 1 };
enum class Exception {
  None = 0,
  WaveAbort = 1 << 0,
  WaveTrap = 1 << 1,
  WaveMathError = 1 << 2,
  WaveIllegalInstruction = 1 << 3,
  WaveMemoryViolation = 1 << 4,
  WaveApertureViolation = 1 << 5,
};

enum class WatchpointInfo { Address = 2, Size = 3 };
enum class WatchpointKind { StoreAndRmw = 2, All = 4 };
enum class RegisterInfo { Name = 2, Size = 3 };

enum class EventKind {
  None = 0,
  WaveStop = 1,
  WaveCommandTerminated = 2,
  CodeObjectListUpdated = 3,
  Runtime = 5,
};
enum class EventInfo { Wave = 3, RuntimeState = 6 };
enum class RuntimeState { LoadedSuccess = 1, LoadedErrorRestriction = 3 };
enum class BreakpointAction { Resume = 1, Halt = 2 };
enum class LogLevel { Warning = 2 };
enum class ClientProcessInfo { OsPid = 1 };  // Since 0.76.

struct WatchpointList {
  size_t count;
  WatchpointId* watchpoint_ids;
};

struct Callbacks {  // Until 0.71.
  void* (*allocate_memory)(size_t);
  void (*deallocate_memory)(void*);
  Status (*get_os_pid)(void*, pid_t*);
  Status (*insert_breakpoint)(void*, uint64_t, BreakpointId);
  Status (*remove_breakpoint)(void*, BreakpointId);
  void (*log_message)(LogLevel, const char*);
};

struct Callbacks76 {  // Since 0.76.
  void* (*allocate_memory)(size_t);
  void (*deallocate_memory)(void*);
  Status (*client_process_get_info)(void*, ClientProcessInfo, size_t, void*);
  Status (*insert_breakpoint)(void*, uint64_t, BreakpointId);
  Status (*remove_breakpoint)(void*, BreakpointId);
  Status (*xfer_global_memory)(void*, uint64_t, uint64_t*, void*, const void*);
  void (*log_message)(LogLevel, const char*);
};

template <class Handle, class Query>
using GetInfo = Status (*)(Handle, Query, size_t, void*);
template <class Handle>
using GetList = Status (*)(ProcessId, size_t*, Handle**, int*);

/// Each is "amd_dbgapi_" and its name here.
struct Functions {
  void (*get_version)(uint32_t*, uint32_t*, uint32_t*);
  Status (*get_status_string)(Status, const char**);
  void (*set_log_level)(LogLevel);
  Status (*initialize)(void*);
  Status (*finalize)();

  Status (*get_architecture)(uint32_t, ArchitectureId*);
  GetInfo<ArchitectureId, ArchitectureInfo> architecture_get_info;
  Status (*architecture_register_list)(ArchitectureId, size_t*, RegisterId**);
  Status (*dwarf_register_to_register)(ArchitectureId, uint64_t, RegisterId*);
  Status (*dwarf_address_space_to_address_space)(ArchitectureId, uint64_t, AddressSpaceId*);
  Status (*classify_instruction)(ArchitectureId, uint64_t, uint64_t*, const void*, InstructionKind*,
                                 int*, void**);
  GetInfo<RegisterId, RegisterInfo> register_get_info;

  Status (*process_attach)(void*, ProcessId*);
  Status (*process_detach)(ProcessId);
  GetInfo<ProcessId, ProcessInfo> process_get_info;
  Status (*process_set_progress)(ProcessId, Progress);
  Status (*process_set_wave_creation)(ProcessId, WaveCreation);
  Status (*set_memory_precision)(ProcessId, MemoryPrecision);

  Status (*process_next_pending_event)(ProcessId, EventId*, EventKind*);
  GetInfo<EventId, EventInfo> event_get_info;
  Status (*event_processed)(EventId);
  Status (*report_breakpoint_hit)(BreakpointId, void*, BreakpointAction*);

  GetList<CodeObjectId> process_code_object_list;
  GetInfo<CodeObjectId, CodeObjectInfo> code_object_get_info;
  GetList<AgentId> process_agent_list;
  GetInfo<AgentId, AgentInfo> agent_get_info;
  GetList<QueueId> process_queue_list;
  GetInfo<QueueId, QueueInfo> queue_get_info;
  Status (*queue_packet_list)(QueueId, uint64_t*, uint64_t*, uint64_t*, void**);
  GetList<DispatchId> process_dispatch_list;
  GetInfo<DispatchId, DispatchInfo> dispatch_get_info;
  GetList<WaveId> process_wave_list;
  GetInfo<WaveId, WaveInfo> wave_get_info;

  Status (*wave_stop)(WaveId);
  Status (*wave_resume)(WaveId, ResumeMode, Exception);
  Status (*displaced_stepping_start)(WaveId, const void*, DisplacedSteppingId*);
  Status (*displaced_stepping_complete)(WaveId, DisplacedSteppingId);

  Status (*read_register)(WaveId, RegisterId, uint64_t, uint64_t, void*);
  Status (*write_register)(WaveId, RegisterId, uint64_t, uint64_t, const void*);
  Status (*read_memory)(ProcessId, WaveId, uint32_t, AddressSpaceId, uint64_t, uint64_t*, void*);
  Status (*write_memory)(ProcessId, WaveId, uint32_t, AddressSpaceId, uint64_t, uint64_t*,
                         const void*);
  Status (*convert_address_space)(WaveId, uint32_t, AddressSpaceId, uint64_t, AddressSpaceId,
                                  uint64_t*, uint64_t*);

  Status (*set_watchpoint)(ProcessId, uint64_t, uint64_t, WatchpointKind, WatchpointId*);
  Status (*remove_watchpoint)(WatchpointId);
  GetInfo<WatchpointId, WatchpointInfo> watchpoint_get_info;
};

}  // namespace wavestep::target::dbgapi::abi
