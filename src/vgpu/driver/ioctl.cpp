#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {

const Ioctl* find_ioctl(uint32_t number) {
  for (const auto family : {memory_ioctls(), event_ioctls(), queue_ioctls(), device_ioctls()}) {
    const auto found = std::ranges::find(family, number, &Ioctl::number);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

}  // namespace wavestep::vgpu
