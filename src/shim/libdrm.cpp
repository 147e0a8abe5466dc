// What the runtime asks libdrm about the GPUs and their buffers. With these answered, it sends no
// DRM ioctl.

#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <new>

#include "shim/dma_buf.h"
#include "shim/interpose.h"
#include "shim/session.h"

namespace wavestep::shim {
namespace {

/// Stands for libdrm's device object, of which there is one for each GPU however often it is
/// opened.
struct Device {
  std::atomic<int> fd = -1;
};
constinit std::array<Device, wire::kMaxGpus> devices;

/// Null for one of libdrm's own.
Device* virtual_device(amdgpu_device_handle handle) {
  for (Device& device : devices) {
    if (handle == reinterpret_cast<amdgpu_device_handle>(&device)) return &device;
  }
  return nullptr;
}

unsigned gpu_of(const Device* device) { return device - devices.data(); }

/// Stands for a buffer object.
struct Buffer {
  const Device* device;  ///< First, where libdrm's own have a count that is no such address.
  wire::SharedBuffer shared;
};

Buffer* virtual_buffer(amdgpu_bo_handle handle) {
  auto* const first = reinterpret_cast<amdgpu_device_handle*>(handle);
  return first != nullptr && virtual_device(*first) != nullptr ? reinterpret_cast<Buffer*>(handle)
                                                               : nullptr;
}

/// A GEM handle has 32 bits, which the number of a buffer's first page in the memory file fits.
constexpr uint64_t kBytesPerGemHandle = 4096;

}  // namespace

INTERPOSE int drmOpenRender(int minor) {
  DECLARE_ORIGINAL(drmOpenRender);
  const Session* const session = Session::current();
  const unsigned gpu = minor - wire::kRenderMinor;
  return session != nullptr && gpu < wire::kMaxGpus ? session->open_render_node(gpu)
                                                    : original(minor);
}

INTERPOSE int drmClose(int fd) {
  DECLARE_ORIGINAL(drmClose);
  const Session* const session = Session::current();
  return session != nullptr && session->is_device(fd) ? close(fd) : original(fd);
}

INTERPOSE int drmCommandWriteRead(int fd, unsigned long command, void* data, unsigned long size) {
  DECLARE_ORIGINAL(drmCommandWriteRead);
  const Session* const session = Session::current();
  if (session == nullptr || !session->is_device(fd)) return original(fd, command, data, size);
  if (command != DRM_AMDGPU_GEM_MMAP || size != sizeof(drm_amdgpu_gem_mmap)) return -EINVAL;
  auto& request = *static_cast<drm_amdgpu_gem_mmap*>(data);
  request.out.addr_ptr = request.in.handle * kBytesPerGemHandle;
  return 0;
}

INTERPOSE int amdgpu_device_initialize(int fd, uint32_t* major, uint32_t* minor,
                                       amdgpu_device_handle* device) {
  DECLARE_ORIGINAL(amdgpu_device_initialize);
  const Session* const session = Session::current();
  if (session == nullptr || !session->is_device(fd)) return original(fd, major, minor, device);
  *major = 3;  // The graphics driver's version in Linux 6.1.
  *minor = 49;
  *device = reinterpret_cast<amdgpu_device_handle>(&devices[Session::gpu_behind(fd)]);
  return 0;
}

INTERPOSE int amdgpu_device_deinitialize(amdgpu_device_handle device) {
  DECLARE_ORIGINAL(amdgpu_device_deinitialize);
  return virtual_device(device) != nullptr ? 0 : original(device);
}

INTERPOSE int amdgpu_device_get_fd(amdgpu_device_handle handle) {
  DECLARE_ORIGINAL(amdgpu_device_get_fd);
  Device* const device = virtual_device(handle);
  if (device == nullptr) return original(handle);
  // Opened late and checked each time, because the caller may close it.
  const Session* const session = Session::current();
  if (session != nullptr && !session->is_device(device->fd)) {
    device->fd = session->open_render_node(gpu_of(device));
  }
  return device->fd;
}

INTERPOSE const char* amdgpu_get_marketing_name(amdgpu_device_handle device) {
  DECLARE_ORIGINAL(amdgpu_get_marketing_name);
  return virtual_device(device) != nullptr ? wire::kGpuName : original(device);
}

INTERPOSE int amdgpu_query_gpu_info(amdgpu_device_handle device, amdgpu_gpu_info* info) {
  DECLARE_ORIGINAL(amdgpu_query_gpu_info);
  if (virtual_device(device) == nullptr) return original(device, info);
  *info = {.family_id = AMDGPU_FAMILY_AI, .gpu_counter_freq = wire::kGpuClockHertz / 1000};
  return 0;
}

INTERPOSE int amdgpu_bo_import(amdgpu_device_handle handle, amdgpu_bo_handle_type type,
                               uint32_t shared_handle, amdgpu_bo_import_result* result) {
  DECLARE_ORIGINAL(amdgpu_bo_import);
  const Device* const device = virtual_device(handle);
  if (device == nullptr) return original(handle, type, shared_handle, result);
  const std::optional<wire::SharedBuffer> shared = read_dma_buf(static_cast<int>(shared_handle));
  if (type != amdgpu_bo_handle_type_dma_buf_fd || !shared) return -EINVAL;
  void* const memory = std::malloc(sizeof(Buffer));
  if (memory == nullptr) return -ENOMEM;
  *result = {.buf_handle = reinterpret_cast<amdgpu_bo_handle>(new (memory) Buffer{device, *shared}),
             .alloc_size = shared->size};
  return 0;
}

INTERPOSE int amdgpu_bo_export(amdgpu_bo_handle handle, amdgpu_bo_handle_type type,
                               uint32_t* shared_handle) {
  DECLARE_ORIGINAL(amdgpu_bo_export);
  const Buffer* const buffer = virtual_buffer(handle);
  if (buffer == nullptr) return original(handle, type, shared_handle);
  *shared_handle = buffer->shared.mmap_offset / kBytesPerGemHandle;
  return type == amdgpu_bo_handle_type_kms ? 0 : -EINVAL;
}

INTERPOSE int amdgpu_bo_va_op(amdgpu_bo_handle handle, uint64_t offset, uint64_t size,
                              uint64_t address, uint64_t flags, uint32_t operation) {
  DECLARE_ORIGINAL(amdgpu_bo_va_op);
  const Buffer* const buffer = virtual_buffer(handle);
  if (buffer == nullptr) return original(handle, offset, size, address, flags, operation);
  const Session* const session = Session::current();
  const bool maps = operation == AMDGPU_VA_OP_MAP;
  if (session == nullptr || (!maps && operation != AMDGPU_VA_OP_UNMAP)) return -EINVAL;
  // libdrm, too, ignores the flags and allows everything.
  wire::BufferMapping request{.name = buffer->shared.name,
                              .offset = offset,
                              .size = size,
                              .address = address,
                              .gpu = gpu_of(buffer->device)};
  return -session->ask_ioctl(maps ? wire::kMapBuffer : wire::kUnmapBuffer, &request);
}

// Only IPC of host memory with HSA_ENABLE_IPC_MODE_LEGACY=0 needs it. libdrm's would crash.
INTERPOSE int amdgpu_bo_cpu_map(amdgpu_bo_handle handle, void** address) {
  DECLARE_ORIGINAL(amdgpu_bo_cpu_map);
  return virtual_buffer(handle) != nullptr ? -EINVAL : original(handle, address);
}

INTERPOSE int amdgpu_bo_free(amdgpu_bo_handle handle) {
  DECLARE_ORIGINAL(amdgpu_bo_free);
  if (virtual_buffer(handle) == nullptr) return original(handle);
  std::free(handle);
  return 0;
}

}  // namespace wavestep::shim
