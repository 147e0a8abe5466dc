// The shim sets, resets and waits for events by itself, in shared memory.

#include <cerrno>

#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {
namespace {

int create_event(Process& process, kfd_ioctl_create_event_args& request) {
  if (request.event_type > KFD_IOC_EVENT_MEMORY) return EINVAL;
  const std::optional<uint32_t> id =
      process.control.events.create(request.event_type, request.auto_reset != 0);
  if (!id) return ENOSPC;
  request.event_id = request.event_trigger_data = request.event_slot_index = *id;
  // The thunk brings its own page of mailboxes, and only checks that this is not zero.
  request.event_page_offset = request.event_type == KFD_IOC_EVENT_SIGNAL ? kPageSize : 0;
  return 0;
}

int destroy_event(Process& process, kfd_ioctl_destroy_event_args& request) {
  return process.control.events.destroy(request.event_id) ? 0 : EINVAL;
}

constexpr Ioctl kIoctls[] = {
    handle<create_event>(AMDKFD_IOC_CREATE_EVENT),
    handle<destroy_event>(AMDKFD_IOC_DESTROY_EVENT),
};

}  // namespace

std::span<const Ioctl> event_ioctls() { return kIoctls; }

}  // namespace wavestep::vgpu
