// Notes the GPU's addresses for pinned host memory, so that a real GPU can watch it there.

#include "wire/pins.h"

#include <hsa/hsa_ext_amd.h>

#include <algorithm>

#include "shim/containers.h"
#include "shim/interpose.h"

namespace wavestep::shim {

extern "C" {
[[gnu::visibility("default")]] constinit wire::PinTable wavestep_pins;
[[gnu::visibility("default"), gnu::noinline]] void wavestep_pins_changed() { asm(""); }
}

namespace {

/// Replaces the first entry that `is_old`, or else takes a new one for a pin that is not empty.
void replace(auto is_old, wire::Pin pin) {
  {
    const LogLock lock;
    auto& [used, pins] = wavestep_pins;
    auto* const entry = std::find_if(pins.begin(), pins.begin() + used, is_old);
    const bool is_new = entry == pins.begin() + used;
    if (entry == pins.end() || (is_new && pin.size == 0)) return;
    *entry = pin;
    if (is_new) ++used;
  }
  wavestep_pins_changed();
}

}  // namespace

INTERPOSE hsa_status_t hsa_amd_memory_lock_to_pool(void* memory, size_t size, hsa_agent_t* agents,
                                                   int agent_count, hsa_amd_memory_pool_t pool,
                                                   uint32_t flags, void** for_gpu) {
  DECLARE_ORIGINAL(hsa_amd_memory_lock_to_pool);
  const hsa_status_t status = original(memory, size, agents, agent_count, pool, flags, for_gpu);
  if (status == HSA_STATUS_SUCCESS && *for_gpu != memory) {
    replace([](const wire::Pin& pin) { return pin.size == 0; },
            {address_of(memory), address_of(*for_gpu), size});
  }
  return status;
}

INTERPOSE hsa_status_t hsa_amd_memory_unlock(void* memory) {
  DECLARE_ORIGINAL(hsa_amd_memory_unlock);
  replace([&](const wire::Pin& pin) { return pin.host_address == address_of(memory); }, {});
  return original(memory);
}

}  // namespace wavestep::shim
