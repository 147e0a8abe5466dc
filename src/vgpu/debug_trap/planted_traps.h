#pragma once

#include <cstdint>
#include <map>

#include "support/bytes.h"
#include "vgpu/device/machine.h"

namespace wavestep::vgpu {

/// The breakpoints that a debugger has written into GPU code, and the words that they cover.
class PlantedTraps {
 public:
  /// Writes GPU memory, whatever the process's own mapping allows. Gives the bytes written.
  size_t write(Machine& machine, uint64_t address, ByteView data);
  /// For a debugger that can no longer do so.
  void remove_all(Machine& machine);

 private:
  std::map<uint64_t, uint32_t> covered_;
};

}  // namespace wavestep::vgpu
