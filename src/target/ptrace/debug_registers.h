#pragma once

#include "target/host.h"

namespace wavestep::target {

/// Adds `hit`, or lets it replace a weaker statement about the same watch.
void add_hit(std::vector<HostWatchHit>& hits, HostWatchHit hit);

/// What the CPU's four debug registers watch. Each covers 1, 2, 4 or 8 aligned bytes, and every
/// thread has its own copy.
class DebugRegisters {
 public:
  /// Takes the watches that fit whole, and gives back the rest.
  std::vector<HostWatch> assign(std::span<const HostWatch> watches);
  /// Likewise, but the watches that it has stay as far as there is room after these.
  std::vector<HostWatch> lend(std::span<const HostWatch> watches);
  bool empty() const { return slots_.empty(); }

  /// Programs a halted thread. False if the kernel refuses.
  bool load(pid_t thread) const;
  /// What the instruction before a thread's debug trap touched.
  std::vector<HostWatchHit> take_hits(pid_t thread) const;

 private:
  struct Slot {
    AddressRange range;
    bool sees_reads = false;  ///< No register sees reads alone.

    bool operator==(const Slot&) const = default;
  };

  bool take(const HostWatch& watch, bool sees_reads);

  std::vector<Slot> slots_;
  std::vector<HostWatch> watches_;
};

}  // namespace wavestep::target
