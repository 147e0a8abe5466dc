#pragma once

#include <array>
#include <cstdint>

namespace wavestep::wire {

/// Host memory that the runtime has pinned, for a registration or for one copy. The GPU has another
/// address for it, which a real driver tells no debugger.
struct Pin {
  uint64_t host_address = 0;
  uint64_t gpu_address = 0;
  uint64_t size = 0;  ///< Zero if the entry is free.
};

struct PinTable {
  uint64_t used = 0;  ///< No later entry has ever been taken.
  std::array<Pin, 4096> pins{};
};

/// The shim's symbols: the table, and a function that it calls whenever that has changed.
constexpr const char* kPinTableSymbol = "wavestep_pins";
constexpr const char* kPinHookSymbol = "wavestep_pins_changed";

}  // namespace wavestep::wire
