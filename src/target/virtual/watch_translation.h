#pragma once

#include <functional>
#include <span>
#include <vector>

#include "target/gpu_objects.h"
#include "vgpu/device/device.h"

// Watches and their events, between the debugger's terms and the device's.

namespace wavestep::target {

/// `dispatch_of` finds a wave's, or gives null.
std::vector<vgpu::Watch> device_watches(
    std::span<const Watch> watches,
    const std::function<const vgpu::RunningDispatch*(uint64_t wave)>& dispatch_of);
std::vector<vgpu::Watch> device_watches(vgpu::Device::Access& device,
                                        std::span<const Watch> watches);

TransferStop describe(const vgpu::WatchEvents::Transfer& transfer, vgpu::MemoryMap& memory);

/// Whether the runtime's loader made this transfer, to put a code object in place. Its memory may
/// be watched for what it held before, or for what it holds once it is in `loaded`.
bool is_code_upload(const vgpu::WatchEvents::Transfer& transfer, vgpu::MemoryMap& memory,
                    std::span<const CodeObject> loaded);

}  // namespace wavestep::target
