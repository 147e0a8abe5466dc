#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "vgpu/device/dispatcher.h"
#include "wire/debug_trap.h"

namespace wavestep::vgpu {

/// The watch registers of a process's GPUs. Each covers an aligned block whose size is a power
/// of 2.
class AddressWatches {
 public:
  /// Gives the register's number, or nothing if that GPU's are all in use.
  std::optional<unsigned> set(unsigned gpu, const wire::DeviceEntry& device,
                              const wire::DebugTrapArguments::SetWatch& request);
  /// False if it is not in use.
  bool clear(unsigned gpu, unsigned number);

  /// What the device is to watch. A block of scratch memory is watched for the waves that have it.
  std::vector<Watch> for_device(const Dispatcher& dispatcher) const;
  /// The bits that those accesses set in the TRAPSTS of a wave on that GPU.
  uint32_t traps_for(unsigned gpu, std::span<const WatchHit> hits) const;

 private:
  struct Register {
    AddressRange block;
    wire::WatchMode mode{};
  };

  std::map<uint64_t, Register> registers_;  ///< By `Watch::id`.
};

}  // namespace wavestep::vgpu
