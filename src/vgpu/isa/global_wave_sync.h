#pragma once

#include <array>
#include <cstdint>
#include <mutex>

namespace wavestep::vgpu {

/// A GPU's counters for waves of different workgroups to wait on, each a barrier or a semaphore.
/// Nothing here blocks: a wave that has to wait gets a ticket, and asks again on its next turn.
class GlobalWaveSync {
 public:
  static constexpr unsigned kResources = 64;

  /// Never zero.
  using Ticket = uint64_t;

  /// For a barrier, `count` is one less than the number of waves.
  void initialise(unsigned resource, uint32_t count);
  /// The last wave to arrive sets the count for the next round.
  Ticket arrive(unsigned resource, uint32_t next_count);

  Ticket acquire(unsigned resource);
  void release(unsigned resource, uint32_t count);
  void release_all(unsigned resource);

  bool admits(unsigned resource, Ticket ticket);

 private:
  struct Resource {
    uint64_t count = 0;
    Ticket issued = 0;
    Ticket admitted = 0;

    void admit_by_count();
  };

  std::mutex mutex_;
  std::array<Resource, kResources> resources_;
};

}  // namespace wavestep::vgpu
