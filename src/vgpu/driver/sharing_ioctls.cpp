// Buffers that appear in a second place: in another process, or at addresses that the program chose
// (hipMemMap). Both go by the name that the memory file gives a shared block.

#include <cerrno>
#include <utility>

#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {
namespace {

int export_buffer(Process& process, wire::SharedBuffer& request) {
  const Allocation* const allocation = process.allocations.find(request.name);
  if (allocation == nullptr || !allocation->block) return EINVAL;
  const MemoryFile::Block& block = *allocation->block;
  request = {
      .name = process.file->share(allocation->block),
      .mmap_offset = block.offset(),
      .size = block.size(),
      .gpu_id = gpu_id_of(block.gpu()),
      .flags = static_cast<uint32_t>(allocation->mapping.is_vram ? KFD_IOC_ALLOC_MEM_FLAGS_VRAM
                                                                 : KFD_IOC_ALLOC_MEM_FLAGS_GTT)};
  return 0;
}

int export_handle(Process& process, wire::IpcExportArguments& request) {
  const Allocation* const allocation = process.allocations.find(request.handle);
  if (allocation == nullptr || !allocation->block) return EINVAL;
  // The thunk's own flags travel with the handle.
  request.share_handle = {process.file->share(allocation->block), request.flags};
  return 0;
}

int import_handle(Process& process, wire::IpcImportArguments& request) {
  std::shared_ptr block = process.file->find_shared(request.share_handle.name);
  const std::optional<AddressRange> pages =
      block ? gpu_pages(request.va_addr, block->size()) : std::nullopt;
  if (!pages || !process.model.find_gpu(request.gpu_id)) return EINVAL;
  const Mapping mapping = mapping_of(*block, 0, *pages, true);
  request.mmap_offset = block->offset();
  request.flags = request.share_handle.flags;
  request.handle = process.allocations.add({.mapping = mapping, .block = std::move(block)});
  return 0;
}

int map_buffer(Process& process, wire::BufferMapping& request) {
  std::shared_ptr block = process.file->find_shared(request.name);
  const std::optional<AddressRange> pages = gpu_pages(request.address, request.size);
  if (!block || !pages || request.gpu >= process.model.gpus || request.offset % kPageSize != 0 ||
      request.offset > block->size() || pages->size() > block->size() - request.offset) {
    return EINVAL;
  }
  const Mapping mapping = mapping_of(*block, request.offset, *pages, true);
  // It may be there already, for another GPU.
  const auto [entry, is_new] = process.placed_buffers.try_emplace(
      request.address, Allocation{.mapping = mapping, .block = std::move(block)});
  Allocation& placed = entry->second;
  if (placed.mapping.window.range == *pages && placed.mapping.window.host == mapping.window.host &&
      placed.set_users(*process.device, GpuSet(placed.users).set(request.gpu))) {
    return 0;
  }
  if (is_new) process.placed_buffers.erase(entry);
  return EINVAL;
}

int unmap_buffer(Process& process, wire::BufferMapping& request) {
  const auto entry = process.placed_buffers.find(request.address);
  if (entry == process.placed_buffers.end() || request.gpu >= process.model.gpus) return ENOENT;
  Allocation& placed = entry->second;
  placed.set_users(*process.device, GpuSet(placed.users).reset(request.gpu));
  if (placed.users.none()) process.placed_buffers.erase(entry);
  return 0;
}

constexpr Ioctl kIoctls[] = {
    handle<export_handle>(wire::kIpcExport),    handle<import_handle>(wire::kIpcImport),
    handle<export_buffer>(wire::kExportBuffer), handle<map_buffer>(wire::kMapBuffer),
    handle<unmap_buffer>(wire::kUnmapBuffer),
};

}  // namespace

std::span<const Ioctl> sharing_ioctls() { return kIoctls; }

}  // namespace wavestep::vgpu
