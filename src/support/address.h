#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wavestep {

/// Numbered as in AMD's DWARF. The host has only `Global`, which it shares with the GPU.
enum class AddressSpace : uint8_t {
  Global = 0,
  Generic = 1,  ///< A flat pointer: leads into global, local or private memory.
  Local = 3,    ///< A workgroup's LDS, `__shared__` in HIP.
  PrivateLane = 5,
  PrivateWave = 6,  ///< All lanes' private memory, interleaved every four bytes.
};

std::string_view name_of(AddressSpace space);
std::optional<AddressSpace> address_space_named(std::string_view name);

/// A place in the debugged program. Outside `Global` it means something only with a wave and lane.
struct Address {
  uint64_t offset = 0;
  AddressSpace space = AddressSpace::Global;

  Address operator+(uint64_t distance) const { return {offset + distance, space}; }
  auto operator<=>(const Address&) const = default;
};

/// "0x7f00", or "local#0x10" outside the global space.
std::string to_string(Address address);

/// Throws "Cannot access memory at address ...".
[[noreturn]] void fail_to_access(Address address);

/// Half-open.
struct AddressRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return begin <= address && address < end; }
  bool empty() const { return begin >= end; }
  uint64_t size() const { return end - begin; }
  AddressRange operator+(uint64_t distance) const { return {begin + distance, end + distance}; }
  auto operator<=>(const AddressRange&) const = default;
};

}  // namespace wavestep
