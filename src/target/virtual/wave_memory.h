#pragma once

#include "support/address.h"
#include "support/bytes.h"
#include "vgpu/device/dispatcher.h"

namespace wavestep::target {

/// Every address space as one lane of a halted wave sees it. Use it under the device's lock.
class WaveMemory {
 public:
  WaveMemory(vgpu::Machine& machine, vgpu::WaveHandle wave, unsigned lane)
      : machine_(machine), wave_(wave), lane_(lane) {}

  // Both give the number of bytes moved.
  size_t read(Address address, ByteSpan out) const;
  size_t write(Address address, ByteView data) const;

 private:
  /// Bytes that are adjacent in the LDS or in global memory. None at a fault.
  struct Run {
    Address start;
    uint64_t size = 0;
  };

  Run locate(Address address) const;
  template <class Move>
  size_t transfer(Address address, size_t size, Move move) const;

  vgpu::Machine& machine_;
  vgpu::WaveHandle wave_;
  unsigned lane_;
};

/// A debugger's write to global memory, which may change code.
size_t write_global_memory(vgpu::Machine& machine, uint64_t address, ByteView data);
/// And its write to a register of a halted wave.
void write_wave_register(vgpu::Machine& machine, vgpu::WaveHandle wave, RegisterId id,
                         ByteView value);

}  // namespace wavestep::target
