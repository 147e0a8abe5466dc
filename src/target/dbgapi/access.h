#pragma once

#include <optional>
#include <vector>

#include "target/dbgapi/halted_wave.h"
#include "target/dbgapi/memory_instruction.h"

namespace wavestep::target::dbgapi {

/// One execution of a memory instruction, worked out from the registers of a halted wave. Hardware
/// says only that something was touched, and neither where nor by which lane.
struct Access {
  struct Part {
    unsigned lane = 0;
    Address address;  ///< Not in the generic space.
  };

  uint64_t pc = 0;
  MemoryInstruction instruction;
  std::optional<std::vector<Part>> parts;  ///< Nothing if the addresses are not known.

  /// The one that the wave is about to make, if its next instruction makes one.
  static std::optional<Access> next(const HaltedWave& wave);
  /// The one that it has just made, if the instruction before its pc makes one.
  static std::optional<Access> last(const HaltedWave& wave);

  /// Only if the addresses are known.
  LaneMask lanes_touching(Address begin, uint64_t size) const;
};

}  // namespace wavestep::target::dbgapi
