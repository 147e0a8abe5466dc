#include <cerrno>
#include <utility>

#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {
namespace {

using Heap = MemoryFile::Heap;

constexpr uint32_t kKindFlags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT |
                                KFD_IOC_ALLOC_MEM_FLAGS_USERPTR | KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL |
                                KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP;

int back_with_file(Process& process, Process::Allocation& allocation, Heap heap) {
  allocation.block = process.file->allocate(allocation.mapping.window.range.size(), heap);
  if (!allocation.block) return ENOMEM;
  allocation.mapping.window.host = allocation.block.data();
  allocation.mapping.is_vram = heap == Heap::Vram;
  return 0;
}

int back(Process& process, Process::Allocation& allocation,
         const kfd_ioctl_alloc_memory_of_gpu_args& request) {
  switch (request.flags & kKindFlags) {
    case KFD_IOC_ALLOC_MEM_FLAGS_VRAM: return back_with_file(process, allocation, Heap::Vram);
    case KFD_IOC_ALLOC_MEM_FLAGS_GTT:
    case KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP:  // Its registers only flush caches.
      return back_with_file(process, allocation, Heap::System);
    case KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL:
      allocation.mapping.window.host = process.file->doorbells();
      return request.size == MemoryFile::kDoorbells.size() ? 0 : EINVAL;
    case KFD_IOC_ALLOC_MEM_FLAGS_USERPTR:
      allocation.mapping.client_address = request.mmap_offset;
      return request.mmap_offset % kPageSize == 0 ? 0 : EINVAL;
    default: return EINVAL;
  }
}

int allocate(Process& process, kfd_ioctl_alloc_memory_of_gpu_args& request) {
  if (request.gpu_id != kGpuId || request.size == 0 || request.va_addr % kPageSize != 0 ||
      request.va_addr >= kGpuAddressLimit || request.size > kGpuAddressLimit - request.va_addr) {
    return EINVAL;
  }
  const uint64_t size = (request.size + kPageSize - 1) / kPageSize * kPageSize;
  Process::Allocation allocation{
      .mapping = {.window = {.range = AddressRange{0, size} + request.va_addr,
                             .writable = (request.flags & KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE) != 0},
                  .is_executable = (request.flags & KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE) != 0}};
  if (const int error = back(process, allocation, request)) return error;
  request.mmap_offset = allocation.block.offset();
  request.handle = ++process.last_handle;
  process.allocations.emplace(request.handle, std::move(allocation));
  return 0;
}

Process::Allocation* find_allocation(Process& process, uint64_t handle) {
  const auto found = process.allocations.find(handle);
  return found != process.allocations.end() ? &found->second : nullptr;
}

void withdraw(Process& process, Process::Allocation& allocation) {
  if (std::exchange(allocation.is_mapped, false)) {
    process.device->unmap(allocation.mapping.window.range.begin);
  }
}

int free_memory(Process& process, kfd_ioctl_free_memory_of_gpu_args& request) {
  Process::Allocation* const allocation = find_allocation(process, request.handle);
  if (allocation == nullptr) return EINVAL;
  withdraw(process, *allocation);
  process.allocations.erase(request.handle);
  return 0;
}

// There is one GPU, so the lists of devices in these two need not be read.

int map_memory(Process& process, kfd_ioctl_map_memory_to_gpu_args& request) {
  Process::Allocation* const allocation = find_allocation(process, request.handle);
  if (allocation == nullptr || request.n_devices == 0) return EINVAL;
  if (!allocation->is_mapped && !process.device->machine().memory.map(allocation->mapping)) {
    return EINVAL;
  }
  allocation->is_mapped = true;
  request.n_success = request.n_devices;
  return 0;
}

int unmap_memory(Process& process, kfd_ioctl_unmap_memory_from_gpu_args& request) {
  Process::Allocation* const allocation = find_allocation(process, request.handle);
  if (allocation == nullptr || request.n_devices == 0) return EINVAL;
  withdraw(process, *allocation);
  request.n_success = request.n_devices;
  return 0;
}

int get_available(Process& process, kfd_ioctl_get_available_memory_args& request) {
  request.available = process.file->available(Heap::Vram);
  return request.gpu_id == kGpuId ? 0 : EINVAL;
}

constexpr Ioctl kIoctls[] = {
    handle<allocate>(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU),
    handle<free_memory>(AMDKFD_IOC_FREE_MEMORY_OF_GPU),
    handle<map_memory>(AMDKFD_IOC_MAP_MEMORY_TO_GPU),
    handle<unmap_memory>(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU),
    handle<get_available>(AMDKFD_IOC_AVAILABLE_MEMORY),
    // ROCm 6 asks about a faulting address even without SVM. This is such a kernel's answer.
    {wire::ioctl_number(AMDKFD_IOC_SVM), [](Process&, ByteSpan) { return EPERM; }},
};

}  // namespace

std::span<const Ioctl> memory_ioctls() { return kIoctls; }

}  // namespace wavestep::vgpu
