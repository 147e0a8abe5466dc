#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "vgpu/device/device.h"
#include "vgpu/driver/memory_file.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {

using GpuSet = std::bitset<wire::kMaxGpus>;

/// A buffer and its place in one process's address space, which all of its GPUs share.
struct Allocation {
  Mapping mapping;
  /// Null for doorbells and for the process's own pages. Other processes may have it too.
  std::shared_ptr<const MemoryFile::Block> block;
  /// The GPUs that it was mapped for. While there is one, all reach it.
  GpuSet users;

  /// False if its place is taken.
  bool set_users(Device& device, GpuSet gpus);
};

/// The whole pages from `address` on that hold `size` bytes, unless the GPU has no such addresses.
std::optional<AddressRange> gpu_pages(uint64_t address, uint64_t size);

/// The mapping of a block's bytes from `offset` on, which the caller has found to be there.
Mapping mapping_of(const MemoryFile::Block& block, uint64_t offset, AddressRange range,
                   bool writable);

/// One process's allocations, by the handles that the runtime knows them by.
class Allocations {
 public:
  uint64_t add(Allocation allocation);
  /// Null if there is none.
  Allocation* find(uint64_t handle);
  void remove(uint64_t handle) { by_handle_.erase(handle); }

 private:
  std::map<uint64_t, Allocation> by_handle_;
  uint64_t last_handle_ = 0;
};

}  // namespace wavestep::vgpu
