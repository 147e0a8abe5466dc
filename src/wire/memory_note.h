#pragma once

#include <sys/ioctl.h>

#include <cstdint>

// What the shim tells the memory checks while `ControlBlock::checks_memory` is set. It waits for
// the answer, so they know of each thing before the GPU can.

namespace wavestep::wire {

/// An empty function of the shim's. A thread calls it after a note, a HIP call or a wait, if there
/// have been findings meanwhile, so that it cannot run far before a debugger has heard of them.
constexpr const char* kFindingHookSymbol = "wavestep_finding";

struct MemoryNote {
  enum class Verb : uint32_t {
    Allocated,
    Freed,
    FreedInStream,  ///< The work of earlier calls may still use it.
    Released,       ///< The runtime may use the addresses again.
    Exported,       ///< Other processes can write to it.
    Read,           ///< By a copy.
    Written,        ///< By a copy or a fill.
    CopiedByHost,   ///< From `source`. No copy engine has had a part in it.
  };

  Verb verb{};
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t call = 0;  ///< A `Call::number`.
  uint64_t site = 0;  ///< Points to the `CallSite` of that call.

  uint64_t source = 0;
  uint64_t variable = 0;  ///< Where the device variable is that a copy has named.
  uint64_t room = 0;      ///< The size of that, or of an allocation with its padding.
  bool is_device_only = false;
  uint64_t allocated_by = 0;  ///< The call that made what is freed.

  // Of a copy or fill in a graph.
  uint64_t graph = 0;
  uint64_t launch = 0;
  uint64_t node = 0;
  uint64_t node_site = 0;
};

constexpr uint32_t kMemoryNoteIoctl = _IOW('K', 0xf3, MemoryNote);

}  // namespace wavestep::wire
