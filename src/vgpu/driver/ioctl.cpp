#include "vgpu/driver/ioctl.h"

#include "support/format.h"

namespace wavestep::vgpu {
namespace {

/// The ioctls of KFD 1.18 that have no row.
constexpr std::pair<uint32_t, const char*> kLacking[] = {
    {0x06, "GET_PROCESS_APERTURES"},
    {0x0d, "DBG_REGISTER"},
    {0x0e, "DBG_UNREGISTER"},
    {0x0f, "DBG_ADDRESS_WATCH"},
    {0x10, "DBG_WAVE_CONTROL"},
    {0x1b, "GET_QUEUE_WAVE_STATE"},
    {0x1f, "SMI_EVENTS"},
    {0x22, "CRIU_OP"},
    {0x83, "CROSS_MEMORY_COPY"},
    {0x84, "RLC_SPM"},
    {0x85, "PC_SAMPLE"},
};

}  // namespace

const Ioctl* find_ioctl(uint32_t number) {
  for (const auto family :
       {memory_ioctls(), event_ioctls(), queue_ioctls(), device_ioctls(), sharing_ioctls()}) {
    const auto found = std::ranges::find(family, number, &Ioctl::number);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

std::string name_of_lacking_ioctl(uint32_t number) {
  for (const auto& [known, name] : kLacking) {
    if (known == number) return strfmt("AMDKFD_IOC_{}", name);
  }
  return strfmt("{:#04x}", number);
}

}  // namespace wavestep::vgpu
