#pragma once

#include <memory>

#include "findings/client.h"
#include "vgpu/device/machine.h"
#include "vgpu/device/observer.h"

namespace wavestep::vgpu {

/// Finds accesses that are out of bounds or after a free, uses of what was never written, and
/// stack overflows. Whatever exists already counts as written.
std::unique_ptr<DeviceObserver> make_memory_check(Machine& machine, findings::Client& client);

}  // namespace wavestep::vgpu
