#include "vgpu/isa/global_wave_sync.h"

#include <algorithm>

namespace wavestep::vgpu {

void GlobalWaveSync::Resource::admit_by_count() {
  const uint64_t waves = std::min(count, issued - admitted);
  count -= waves;
  admitted += waves;
}

void GlobalWaveSync::initialise(Id resource, uint32_t count) {
  const std::lock_guard lock(mutex_);
  resources_[resource].count = count;
}

GlobalWaveSync::Ticket GlobalWaveSync::arrive(Id resource, uint32_t next_count) {
  const std::lock_guard lock(mutex_);
  Resource& barrier = resources_[resource];
  ++barrier.issued;
  if (barrier.count == 0) {
    barrier.count = next_count;
    barrier.admitted = barrier.issued;
  } else {
    --barrier.count;
  }
  return barrier.issued;
}

GlobalWaveSync::Ticket GlobalWaveSync::acquire(Id resource) {
  const std::lock_guard lock(mutex_);
  Resource& semaphore = resources_[resource];
  ++semaphore.issued;
  semaphore.admit_by_count();
  return semaphore.issued;
}

void GlobalWaveSync::release(Id resource, uint32_t count) {
  const std::lock_guard lock(mutex_);
  resources_[resource].count += count;
  resources_[resource].admit_by_count();
}

void GlobalWaveSync::release_all(Id resource) {
  const std::lock_guard lock(mutex_);
  resources_[resource].admitted = resources_[resource].issued;
}

bool GlobalWaveSync::admits(Id resource, Ticket ticket) {
  const std::lock_guard lock(mutex_);
  return ticket <= resources_[resource].admitted;
}

}  // namespace wavestep::vgpu
