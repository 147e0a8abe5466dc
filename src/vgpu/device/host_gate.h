#pragma once

#include <cstdint>

#include "support/bytes.h"
#include "vgpu/isa/surroundings.h"
#include "wire/bell.h"

namespace wavestep::vgpu {

/// The device's only way to the clocks and to the host process, shared memory apart. A recorder
/// that wraps it sees everything else that comes from outside. No call waits for a host thread.
class HostGate : public Gate {
 public:
  /// Rung when a queue may have work. Not every producer rings, so the device also polls.
  virtual wire::Bell& doorbell() = 0;

  /// The process's own pages, for memory that it has registered. Each gives the bytes moved.
  virtual size_t read_host(uint64_t address, ByteSpan out) = 0;
  virtual size_t write_host(uint64_t address, ByteView data) = 0;

  /// The device has changed a signal. If `event` is not zero, it is to be set.
  virtual void signal_changed(uint32_t event) = 0;
  /// Tells the runtime, which ends the process.
  virtual void memory_fault(uint64_t address, bool read_only, unsigned gpu) = 0;
};

}  // namespace wavestep::vgpu
