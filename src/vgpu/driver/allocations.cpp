#include "vgpu/driver/allocations.h"

#include <utility>

#include "vgpu/driver/gpu_model.h"

namespace wavestep::vgpu {

bool Allocation::set_users(Device& device, GpuSet gpus) {
  if (users.any() && gpus.none()) device.unmap(mapping.window.range.begin);
  if (users.none() && gpus.any()) {
    if (!device.map(mapping)) return false;
    if (Device::Access state = device.access(); state->has_watches()) {
      state.pause();
      state->place_watches();
    }
  }
  users = gpus;
  return true;
}

std::optional<AddressRange> gpu_pages(uint64_t address, uint64_t size) {
  if (size == 0 || address % kPageSize != 0 || address >= kGpuAddressLimit ||
      size > kGpuAddressLimit - address) {
    return std::nullopt;
  }
  return AddressRange{0, (size + kPageSize - 1) / kPageSize * kPageSize} + address;
}

Mapping mapping_of(const MemoryFile::Block& block, uint64_t offset, AddressRange range,
                   bool writable) {
  return {.window = {.range = range, .host = block.data() + offset, .writable = writable},
          .is_vram = block.heap() == MemoryFile::Heap::Vram,
          .gpu = block.gpu()};
}

uint64_t Allocations::add(Allocation allocation) {
  by_handle_.emplace(++last_handle_, std::move(allocation));
  return last_handle_;
}

Allocation* Allocations::find(uint64_t handle) {
  const auto found = by_handle_.find(handle);
  return found != by_handle_.end() ? &found->second : nullptr;
}

}  // namespace wavestep::vgpu
