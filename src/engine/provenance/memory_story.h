#pragma once

#include <optional>
#include <vector>

#include "engine/launches/regions.h"

namespace wavestep::engine {

/// What the log of HIP calls says of an address: whose it was, and what was copied there.
///
/// Unless the program has a race, the copy that a reader sees is the last one asked for before it.
class MemoryStory {
 public:
  /// In the order of the program's calls.
  struct Time {
    uint64_t call = UINT64_MAX;
    uint64_t movement = UINT64_MAX;  ///< Only those with a lower number came before.
  };

  explicit MemoryStory(const HipLog& log);

  std::optional<Region> region_at(uint64_t address, Time time) const;
  /// Null if there is none, or if the memory has been allocated anew since.
  const wire::Movement* last_movement_to(uint64_t address, Time time) const;
  /// The number of those that come after `movement`.
  size_t count_later_movements_to(uint64_t address, const wire::Movement& movement) const;

 private:
  const HipLog& log_;
  std::vector<wire::Allocation> allocations_;
  std::vector<wire::Movement> movements_;
};

/// The address from which a copy takes the byte for `destination`, if it is known.
std::optional<uint64_t> source_of(const wire::Movement& movement, uint64_t destination);

}  // namespace wavestep::engine
