#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "vgpu/isa/watches.h"

namespace wavestep::vgpu {

struct Mapping;
struct Workgroup;

/// Asked by any thread whether a wave that has come to a breakpoint may go on unreported.
using BreakpointFilter = std::function<bool(const Workgroup&, unsigned wave)>;

/// What a debugger asks of a device as a whole. Turns and copies read it without the device's lock,
/// so it changes only while none is under way.
struct Supervision {
  std::optional<WatchSet> watches;
  /// If set, the only waves that may move, in ascending order. Neither this nor the next
  /// applies to the runtime's kernels.
  std::optional<std::vector<uint64_t>> confinement;
  bool holds_launches = false;
  BreakpointFilter passes_breakpoint;
};

/// Adds a watch of the process's own pages at the address that the GPU has for them, where one of
/// the `registered` mappings gives it another.
void add_registered_watches(std::vector<Watch>& list, const Watch& watch,
                            std::span<const Mapping> registered);

/// All that a copy or fill has done to watched memory, with each watch named once.
class TransferHits {
 public:
  void add(const WatchHit& hit);
  /// The transfer has read or written `range`.
  void add(const WatchSet& watches, AddressRange range, bool written);

  bool empty() const { return hits_.empty(); }
  std::vector<WatchHit> take();

 private:
  std::vector<WatchHit> hits_;
};

}  // namespace wavestep::vgpu
