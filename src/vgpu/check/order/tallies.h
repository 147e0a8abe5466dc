#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>

#include "vgpu/device/machine.h"
#include "vgpu/isa/observer.h"

namespace wavestep::vgpu {

/// What changes from one round of a loop to the next and has no say in where the wave goes or what
/// it does to others, such as a count of its tries.
struct Tallies {
  std::array<LaneMask, kSlotCount> registers{};  ///< A scalar one has all lanes or none.
  std::set<uint64_t> words;                      ///< Of private memory, by their global addresses.

  bool operator==(const Tallies&) const = default;
};

/// Lets a copy of the wave go round, in a copy of memory, and follows what depends on the changes.
/// Null unless the wave soon comes back to where it is, and only tallies have changed.
std::unique_ptr<Tallies> find_tallies(const WaveState& wave, ByteView lds, Machine& machine);

/// Apart from the tallies, which may be null.
bool have_same_registers(const WaveState& a, const WaveState& b, const Tallies* tallies);

}  // namespace wavestep::vgpu
