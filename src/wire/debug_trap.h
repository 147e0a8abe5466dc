#pragma once

#include <cstdint>

#include "wire/kfd.h"

// AMDKFD_IOC_DBG_TRAP, which came with KFD 1.13 in Linux 6.5. Members have the kernel's names.

namespace wavestep::wire {

/// The version of the interface that the virtual driver has.
constexpr kfd_ioctl_get_version_args kKfdVersion{.major_version = 1, .minor_version = 15};

enum class Exception : uint32_t {
  // Of a queue.
  WaveAbort = 1,
  WaveTrap = 2,
  WaveMathError = 3,
  WaveIllegalInstruction = 4,
  WaveMemoryViolation = 5,
  WaveApertureViolation = 6,
  QueueNew = 31,
  // Of a device.
  QueueDelete = 32,
  DeviceMemoryViolation = 33,
  // Of a process.
  Runtime = 48,
};

using ExceptionMask = uint64_t;
constexpr ExceptionMask mask_of(Exception code) {
  return ExceptionMask{1} << (static_cast<uint32_t>(code) - 1);
}
constexpr ExceptionMask kQueueExceptions = 0x607b'803f, kDeviceExceptions = 0xf'8000'0000,
                        kProcessExceptions = 0x1'8000'0000'0000;

constexpr uint32_t kRuntimeDisabled = 0, kRuntimeEnabled = 1;
constexpr uint32_t kRuntimeEnableModeSaveTtmps = 2;

struct RuntimeInfo {
  uint64_t r_debug;
  uint32_t runtime_state;
  uint32_t ttmp_setup;
};
static_assert(sizeof(RuntimeInfo) == 16);

struct DeviceEntry {
  ExceptionMask exception_status;
  uint64_t lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
  uint32_t gpu_id, location_id, vendor_id, device_id, revision_id;
  uint32_t subsystem_vendor_id, subsystem_device_id, fw_version, gfx_target_version;
  uint32_t simd_count, max_waves_per_simd, array_count, simd_arrays_per_engine, num_xcc;
  uint32_t capability, debug_prop;
};
static_assert(sizeof(DeviceEntry) == 120);

/// In `debug_prop`: the trap temporaries tell each wave's origin, whatever `ttmp_setup` is.
constexpr uint32_t kDispatchInfoAlwaysValid = 1 << 10;
/// Also there: the lowest and the highest address bit that a watch can be told to ignore.
constexpr uint32_t watch_mask_bits(unsigned lowest, unsigned highest) {
  return lowest | highest << 4;
}
constexpr unsigned lowest_watch_mask_bit(uint32_t debug_prop) { return debug_prop & 0xf; }
constexpr unsigned highest_watch_mask_bit(uint32_t debug_prop) { return debug_prop >> 4 & 0x3f; }

struct QueueEntry {
  ExceptionMask exception_status;
  uint64_t ring_base_address, write_pointer_address, read_pointer_address;
  uint64_t ctx_save_restore_address;
  uint32_t queue_id, gpu_id, ring_size, queue_type, ctx_save_restore_area_size, reserved;
};
static_assert(sizeof(QueueEntry) == 64);

/// Added to a queue's id where it could not be suspended or resumed.
constexpr uint32_t kQueueError = 1U << 30, kQueueInvalid = 1U << 31;

enum class DebugOperation : uint32_t {
  Enable,
  Disable,
  SendRuntimeEvent,
  SetExceptionsEnabled,
  SetWaveLaunchOverride,
  SetWaveLaunchMode,
  SuspendQueues,
  ResumeQueues,
  SetAddressWatch,
  ClearAddressWatch,
  SetFlags,
  QueryDebugEvent,
  QueryExceptionInfo,
  GetQueueSnapshot,
  GetDeviceSnapshot,
};

enum class OverrideMode : uint32_t { Or, Replace };
enum class LaunchMode : uint32_t { Normal = 0, Halt = 1, SingleStep = 3 };
enum class WatchMode : uint32_t { Read, NonRead, Atomic, All };
constexpr uint32_t kFlagPreciseMemory = 1;
/// The bit of a device's capability that allows that flag.
constexpr uint32_t kHasPreciseMemory = 1 << 18;

struct DebugTrapArguments {
  struct Enable {
    ExceptionMask exception_mask;
    uint64_t rinfo_ptr;
    uint32_t rinfo_size, dbg_fd;
  };
  struct Event {
    ExceptionMask exception_mask;
    uint32_t gpu_id, queue_id;
  };
  struct LaunchOverride {
    OverrideMode override_mode;
    uint32_t enable_mask, support_request_mask;
  };
  struct Suspend {
    ExceptionMask exception_mask;
    uint64_t queue_array_ptr;
    uint32_t num_queues, grace_period;
  };
  struct Resume {
    uint64_t queue_array_ptr;
    uint32_t num_queues;
  };
  struct SetWatch {
    uint64_t address;
    WatchMode mode;
    uint32_t mask, gpu_id, id;
  };
  struct ClearWatch {
    uint32_t gpu_id, id;
  };
  struct ExceptionInfo {
    uint64_t info_ptr;
    uint32_t info_size, source_id, exception_code, clear_exception;
  };
  struct Snapshot {
    ExceptionMask exception_mask;
    uint64_t snapshot_buf_ptr;
    uint32_t num_entries, entry_size;
  };

  uint32_t pid;
  DebugOperation op;
  union {
    Enable enable;
    Event event;
    ExceptionMask exceptions_enabled;
    LaunchOverride launch_override;
    LaunchMode launch_mode;
    Suspend suspend;
    Resume resume;
    SetWatch set_watch;
    ClearWatch clear_watch;
    uint32_t flags;
    ExceptionInfo exception_info;
    Snapshot snapshot;
  };
};
static_assert(sizeof(DebugTrapArguments) == 32);

constexpr uint32_t kDebugTrap = AMDKFD_IOWR(0x26, DebugTrapArguments);

}  // namespace wavestep::wire
