// What the runtime asks libdrm about the GPU. With these answered, it sends no DRM ioctl.

#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>
#include <unistd.h>

#include "shim/interpose.h"
#include "shim/session.h"

namespace wavestep::shim {
namespace {

/// Stands for libdrm's device object, of which there is one for each GPU however often it is
/// opened.
constinit std::atomic<int> device_fd = -1;

amdgpu_device_handle virtual_device() { return reinterpret_cast<amdgpu_device_handle>(&device_fd); }

}  // namespace

INTERPOSE int drmOpenRender(int minor) {
  DECLARE_ORIGINAL(drmOpenRender);
  const Session* const session = minor == wire::kRenderMinor ? Session::current() : nullptr;
  return session != nullptr ? session->open_device() : original(minor);
}

INTERPOSE int drmClose(int fd) {
  DECLARE_ORIGINAL(drmClose);
  const Session* const session = Session::current();
  return session != nullptr && session->is_device(fd) ? close(fd) : original(fd);
}

INTERPOSE int amdgpu_device_initialize(int fd, uint32_t* major, uint32_t* minor,
                                       amdgpu_device_handle* device) {
  DECLARE_ORIGINAL(amdgpu_device_initialize);
  const Session* const session = Session::current();
  if (session == nullptr || !session->is_device(fd)) return original(fd, major, minor, device);
  *major = 3;  // The graphics driver's version in Linux 6.1.
  *minor = 49;
  *device = virtual_device();
  return 0;
}

INTERPOSE int amdgpu_device_deinitialize(amdgpu_device_handle device) {
  DECLARE_ORIGINAL(amdgpu_device_deinitialize);
  return device == virtual_device() ? 0 : original(device);
}

INTERPOSE int amdgpu_device_get_fd(amdgpu_device_handle device) {
  DECLARE_ORIGINAL(amdgpu_device_get_fd);
  if (device != virtual_device()) return original(device);
  // Opened late and checked each time, because the caller may close it.
  const Session* const session = Session::current();
  if (session != nullptr && !session->is_device(device_fd)) device_fd = session->open_device();
  return device_fd;
}

INTERPOSE const char* amdgpu_get_marketing_name(amdgpu_device_handle device) {
  DECLARE_ORIGINAL(amdgpu_get_marketing_name);
  return device == virtual_device() ? wire::kGpuName : original(device);
}

INTERPOSE int amdgpu_query_gpu_info(amdgpu_device_handle device, amdgpu_gpu_info* info) {
  DECLARE_ORIGINAL(amdgpu_query_gpu_info);
  if (device != virtual_device()) return original(device, info);
  *info = {.family_id = AMDGPU_FAMILY_AI, .gpu_counter_freq = wire::kGpuClockHertz / 1000};
  return 0;
}

}  // namespace wavestep::shim
