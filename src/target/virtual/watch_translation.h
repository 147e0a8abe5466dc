#pragma once

#include <span>
#include <vector>

#include "target/gpu_objects.h"
#include "vgpu/device/device.h"

// Watches and their events, between the debugger's terms and the device's.

namespace wavestep::target {

std::vector<vgpu::Watch> device_watches(vgpu::Device::Access& device,
                                        std::span<const Watch> watches);

uint64_t host_address_in(vgpu::MemoryMap& memory, uint64_t address);

TransferStop describe(const vgpu::WatchEvents::Transfer& transfer, vgpu::MemoryMap& memory);

/// Whether the runtime's loader made this transfer, to put a code object in place. Its memory may
/// be watched for what it held before, or for what it holds once it is in `loaded`.
bool is_code_upload(const vgpu::WatchEvents::Transfer& transfer, vgpu::MemoryMap& memory,
                    std::span<const CodeObject> loaded);

}  // namespace wavestep::target
