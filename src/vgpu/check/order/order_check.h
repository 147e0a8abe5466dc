#pragma once

#include <memory>

#include "findings/client.h"
#include "vgpu/device/observer.h"

namespace wavestep::vgpu {

/// Finds races, mismatched barriers and hangs, as far as the client wants them.
std::unique_ptr<DeviceObserver> make_order_check(Machine& machine, findings::Client& client);

}  // namespace wavestep::vgpu
