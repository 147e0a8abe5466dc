#pragma once

#include <cstdint>

namespace wavestep::vgpu {

enum class QueueType { Aql, Sdma };

/// A queue as the runtime describes it. All addresses are the GPU's.
struct QueueLayout {
  QueueType type = QueueType::Aql;
  uint64_t ring = 0;
  uint32_t ring_size = 0;
  uint64_t read_pointer = 0;
  uint64_t write_pointer = 0;
  uint64_t context_save_area = 0;
  unsigned gpu = 0;
  uint32_t context_save_size = 0;
  uint32_t control_stack_size = 0;  ///< The lower part of that. The waves' records follow.
};

/// What a debugger is told about a queue.
struct QueueStatus {
  uint64_t id = 0;
  uint32_t driver_id = 0;
  QueueLayout layout;
  uint64_t read_index = 0;  ///< In packets, for AQL queues.
  uint64_t write_index = 0;
};

/// Why an AQL queue stops for good.
enum class QueueError {
  WaveAbort,
  WaveTrap,
  MathError,
  IllegalInstruction,
  ApertureViolation,
  InvalidDimensions,
  InvalidSegmentSize,
  InvalidCode,
  InvalidPacket,
  InvalidWorkgroupSize,
  InvalidRegisterCount,
  InvalidVendorPacket,
};

}  // namespace wavestep::vgpu
