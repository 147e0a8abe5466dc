#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "context_save/area.h"
#include "context_save/registers.h"
#include "support/bytes.h"

namespace wavestep::context_save {

/// Gives the number of bytes that it could read.
using MemoryReader = std::function<size_t(uint64_t address, ByteSpan out)>;

struct SavedWave {
  Record record;        ///< With addresses. Vector registers are read from there.
  Registers registers;  ///< Its pc is the real one, also if the wave is parked.
  AddressRange lds;     ///< Its workgroup's. No other workgroup's has the same `begin`.
  StopCause cause = StopCause::None;
};

struct SavedWaves {
  std::vector<SavedWave> waves;
  /// If not empty, sentences that say why some or all of the waves are missing.
  std::string problem;
};

/// Reads one area, whatever is in it. A queue has one for each XCC, end to end.
SavedWaves read_waves(Family family, AddressRange area, const MemoryReader& read);

/// `base` and `ring` come from the queue's amd_queue_t. Empty if the wave has none.
AddressRange private_memory_of(Family family, const SavedWave& wave, uint64_t base,
                               const ScratchRing& ring);

}  // namespace wavestep::context_save
