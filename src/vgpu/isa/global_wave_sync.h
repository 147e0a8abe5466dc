#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

namespace wavestep::vgpu {

/// Counters for waves of different workgroups to wait on, each a barrier or a semaphore.
/// Nothing here blocks: a wave that has to wait gets a ticket, and asks again on its next turn.
class GlobalWaveSync {
 public:
  /// A GPU, and one of its counters.
  using Id = std::pair<unsigned, unsigned>;
  /// Never zero.
  using Ticket = uint64_t;

  /// For a barrier, `count` is one less than the number of waves.
  void initialise(Id resource, uint32_t count);
  /// The last wave to arrive sets the count for the next round.
  Ticket arrive(Id resource, uint32_t next_count);

  Ticket acquire(Id resource);
  void release(Id resource, uint32_t count);
  void release_all(Id resource);

  bool admits(Id resource, Ticket ticket);

 private:
  struct Resource {
    uint64_t count = 0;
    Ticket issued = 0;
    Ticket admitted = 0;

    void admit_by_count();
  };

  std::mutex mutex_;
  std::map<Id, Resource> resources_;
};

}  // namespace wavestep::vgpu
