#include "support/address.h"

#include <utility>

#include "support/error.h"

namespace wavestep {
namespace {

constexpr std::pair<AddressSpace, std::string_view> kSpaceNames[] = {
    {AddressSpace::Global, "global"},
    {AddressSpace::Generic, "generic"},
    {AddressSpace::Local, "local"},
    {AddressSpace::PrivateLane, "private_lane"},
    {AddressSpace::PrivateWave, "private_wave"},
};

}  // namespace

std::string_view name_of(AddressSpace space) {
  for (const auto& [known, name] : kSpaceNames) {
    if (known == space) return name;
  }
  return "unknown";
}

std::optional<AddressSpace> address_space_named(std::string_view name) {
  for (const auto& [space, known] : kSpaceNames) {
    if (known == name) return space;
  }
  return std::nullopt;
}

std::string to_string(Address address) {
  if (address.space == AddressSpace::Global) return strfmt("{:#x}", address.offset);
  return strfmt("{}#{:#x}", name_of(address.space), address.offset);
}

void fail_to_access(Address address) {
  fail("Cannot access memory at address {}", to_string(address));
}

}  // namespace wavestep
