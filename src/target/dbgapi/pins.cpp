#include "target/dbgapi/pins.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "support/intersection.h"

namespace wavestep::target::dbgapi {

std::vector<wire::Pin> Pins::read() {
  if (!table_) table_ = client_.find_host_symbol(wire::kPinTableSymbol);
  uint64_t used = 0;
  if (!table_ || client_.read_host_memory(*table_, writable_bytes_of(used)) == 0) return {};
  std::vector<wire::Pin> pins(
      std::min<uint64_t>(used, std::tuple_size_v<decltype(wire::PinTable::pins)>));
  client_.read_host_memory(*table_ + offsetof(wire::PinTable, pins),
                           std::as_writable_bytes(std::span(pins)));
  return pins;
}

uint64_t Pins::host_address_of(uint64_t address) {
  for (const wire::Pin& pin : read()) {
    if (address - pin.gpu_address < pin.size) return address - pin.gpu_address + pin.host_address;
  }
  return address;
}

std::vector<AddressRange> Pins::aliases_of(AddressRange range) {
  std::vector<AddressRange> aliases;
  for (const wire::Pin& pin : read()) {
    const AddressRange part = intersection(range, AddressRange{0, pin.size} + pin.host_address);
    if (!part.empty()) aliases.push_back(part + (pin.gpu_address - pin.host_address));
  }
  return aliases;
}

void Pins::follow(std::function<void()> action) {
  if (is_followed_) return;
  if (const std::optional<uint64_t> hook = client_.find_host_symbol(wire::kPinHookSymbol)) {
    client_.add_host_hook(*hook, std::move(action));
    is_followed_ = true;
  }
}

}  // namespace wavestep::target::dbgapi
