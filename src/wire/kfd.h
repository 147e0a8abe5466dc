#pragma once

#include <linux/kfd_ioctl.h>

#include <cstdint>

// The kernel driver's interface, and the parts of it that are newer than Linux 6.1's header.

namespace wavestep::wire {

struct RuntimeEnableArguments {
  uint64_t r_debug;
  uint32_t mode_mask;
  uint32_t capabilities_mask;
};
static_assert(sizeof(RuntimeEnableArguments) == 16);

constexpr uint32_t kRuntimeEnable = AMDKFD_IOWR(0x25, RuntimeEnableArguments);
constexpr uint32_t kRuntimeEnableModeEnable = 1;

struct ExportDmaBufArguments {
  uint64_t handle;
  uint32_t flags;
  uint32_t dmabuf_fd;
};
constexpr uint32_t kExportDmaBuf = AMDKFD_IOWR(0x24, ExportDmaBufArguments);

// IPC handles, which only AMD's own build of the driver has.

/// Sixteen bytes whose meaning is up to the driver.
struct ShareHandle {
  uint64_t name;
  uint64_t flags;
};

struct IpcImportArguments {
  uint64_t handle;
  uint64_t va_addr;
  uint64_t mmap_offset;
  ShareHandle share_handle;
  uint32_t gpu_id;
  uint32_t flags;
};
constexpr uint32_t kIpcImport = AMDKFD_IOWR(0x80, IpcImportArguments);

struct IpcExportArguments {
  uint64_t handle;
  ShareHandle share_handle;
  uint32_t gpu_id;
  uint32_t flags;
};
constexpr uint32_t kIpcExport = AMDKFD_IOWR(0x81, IpcExportArguments);

// Wavestep's own, with which the shim does what is the graphics driver's work on a real machine.

struct SharedBuffer {
  uint64_t name;  ///< In the request, the handle of the allocation.
  uint64_t mmap_offset;
  uint64_t size;
  uint32_t gpu_id;
  uint32_t flags;
};
constexpr uint32_t kExportBuffer = AMDKFD_IOWR(0xf0, SharedBuffer);

struct BufferMapping {
  uint64_t name;
  uint64_t offset;
  uint64_t size;
  uint64_t address;
  uint32_t gpu;
};
constexpr uint32_t kMapBuffer = AMDKFD_IOW(0xf1, BufferMapping);
constexpr uint32_t kUnmapBuffer = AMDKFD_IOW(0xf2, BufferMapping);

/// Identifies an ioctl. The rest of the command holds the argument's size, which grows over time.
constexpr uint32_t ioctl_number(uint32_t command) { return _IOC_NR(command); }

}  // namespace wavestep::wire
