#pragma once

#include <cstdint>
#include <memory>

#include "context_save/area.h"
#include "vgpu/device/host_gate.h"
#include "vgpu/device/memory_map.h"
#include "vgpu/isa/arch.h"
#include "vgpu/isa/code_cache.h"

namespace wavestep::vgpu {

class DeviceObserver;
class Lookout;
class Recorder;

// The shape that the GPU reports. Only the number of resident waves affects how it runs.
constexpr unsigned kShaderEngines = 4, kComputeUnits = 128, kSimdsPerUnit = 4, kWavesPerSimd = 8;
constexpr unsigned kMaxResidentWaves = kComputeUnits * kSimdsPerUnit * kWavesPerSimd;

/// What the queues and waves of one process share. Each part may be used by any thread.
struct Machine {
  Machine(const Arch& target, HostGate& host) : arch(target), gate(host) {}

  const Arch& arch;
  const context_save::Family family = context_save::family_of(arch.version).value();
  HostGate& gate;
  MemoryMap memory{gate};
  CodeCache code{arch, memory};
  std::shared_ptr<DeviceObserver> observer;  ///< Changes only while no turn or copy is under way.
  std::shared_ptr<Lookout> lookout;          ///< Likewise.
  std::shared_ptr<Recorder> recorder;        ///< Likewise.
};

/// A field of a register or a packet.
constexpr uint32_t field_of(uint32_t word, unsigned first_bit, unsigned width) {
  return (word >> first_bit) & ((uint32_t{1} << width) - 1);
}

}  // namespace wavestep::vgpu
