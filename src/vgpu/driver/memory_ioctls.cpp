#include <cerrno>
#include <utility>

#include "vgpu/device/observer.h"
#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/ioctl.h"
#include "wire/memory_note.h"

namespace wavestep::vgpu {
namespace {

using Heap = MemoryFile::Heap;

constexpr uint32_t kKindFlags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT |
                                KFD_IOC_ALLOC_MEM_FLAGS_USERPTR | KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL |
                                KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP;

int back_with_file(Process& process, Allocation& allocation, Heap heap, unsigned gpu) {
  const Window window = allocation.mapping.window;
  allocation.block = process.file->allocate(window.range.size(), heap, gpu);
  if (!allocation.block) return ENOMEM;
  allocation.mapping = mapping_of(*allocation.block, 0, window.range, window.writable);
  return 0;
}

int back(Process& process, Allocation& allocation, unsigned gpu,
         const kfd_ioctl_alloc_memory_of_gpu_args& request) {
  switch (request.flags & kKindFlags) {
    case KFD_IOC_ALLOC_MEM_FLAGS_VRAM: return back_with_file(process, allocation, Heap::Vram, gpu);
    case KFD_IOC_ALLOC_MEM_FLAGS_GTT:
    case KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP:  // Its registers only flush caches.
      return back_with_file(process, allocation, Heap::System, gpu);
    case KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL:
      allocation.mapping.window.host = process.file->doorbells();
      return request.size == MemoryFile::kDoorbells.size() ? 0 : EINVAL;
    case KFD_IOC_ALLOC_MEM_FLAGS_USERPTR:
      allocation.mapping.client_address = request.mmap_offset;
      return gpu_pages(request.mmap_offset, request.size) ? 0 : EINVAL;
    default: return EINVAL;
  }
}

int allocate(Process& process, kfd_ioctl_alloc_memory_of_gpu_args& request) {
  const std::optional<unsigned> gpu = process.model.find_gpu(request.gpu_id);
  const std::optional<AddressRange> pages = gpu_pages(request.va_addr, request.size);
  if (!gpu || !pages) return EINVAL;
  const bool writable = (request.flags & KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE) != 0;
  Allocation allocation{.mapping = {.window = {.range = *pages, .writable = writable}}};
  if (const int error = back(process, allocation, *gpu, request)) return error;
  allocation.mapping.is_executable = (request.flags & KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE) != 0;
  request.mmap_offset = allocation.block ? allocation.block->offset() : 0;
  request.handle = process.allocations.add(std::move(allocation));
  return 0;
}

int free_memory(Process& process, kfd_ioctl_free_memory_of_gpu_args& request) {
  Allocation* const allocation = process.allocations.find(request.handle);
  if (allocation == nullptr) return EINVAL;
  allocation->set_users(*process.device, {});
  process.allocations.remove(request.handle);
  return 0;
}

/// Adds the GPUs that the request lists to an allocation's users, or takes them away.
template <class Arguments, bool Adds>
int change_users(Process& process, Arguments& request) {
  Allocation* const allocation = process.allocations.find(request.handle);
  std::array<uint32_t, wire::kMaxGpus> storage{};
  if (allocation == nullptr || request.n_devices == 0 || request.n_devices > storage.size()) {
    return EINVAL;
  }
  const std::span ids(storage.data(), request.n_devices);
  if (process.gate.read_host(request.device_ids_array_ptr, std::as_writable_bytes(ids)) !=
      ids.size_bytes()) {
    return EFAULT;
  }
  GpuSet users = allocation->users;
  for (const uint32_t id : ids) {
    const std::optional<unsigned> gpu = process.model.find_gpu(id);
    if (!gpu) return EINVAL;
    users[*gpu] = Adds;
  }
  if (!allocation->set_users(*process.device, users)) return EINVAL;
  request.n_success = request.n_devices;
  return 0;
}

int get_available(Process& process, kfd_ioctl_get_available_memory_args& request) {
  const std::optional<unsigned> gpu = process.model.find_gpu(request.gpu_id);
  if (!gpu) return EINVAL;
  request.available = process.file->available_vram(*gpu);
  return 0;
}

int pass_note(Process& process, wire::MemoryNote& note) {
  const std::shared_ptr<DeviceObserver> observer = [&] {
    const Device::Access state = process.device->access();
    return process.device->machine().observer;
  }();
  if (observer) observer->note(note);
  return 0;
}

constexpr Ioctl kIoctls[] = {
    handle<pass_note>(wire::kMemoryNoteIoctl),
    handle<allocate>(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU),
    handle<free_memory>(AMDKFD_IOC_FREE_MEMORY_OF_GPU),
    handle<change_users<kfd_ioctl_map_memory_to_gpu_args, true>>(AMDKFD_IOC_MAP_MEMORY_TO_GPU),
    handle<change_users<kfd_ioctl_unmap_memory_from_gpu_args, false>>(
        AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU),
    handle<get_available>(AMDKFD_IOC_AVAILABLE_MEMORY),
    // ROCm 6 asks about a faulting address even without SVM. This is such a kernel's answer.
    {wire::ioctl_number(AMDKFD_IOC_SVM), [](Process&, ByteSpan) { return EPERM; }},
};

}  // namespace

std::span<const Ioctl> memory_ioctls() { return kIoctls; }

}  // namespace wavestep::vgpu
