#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "target/gpu.h"
#include "wire/pins.h"

namespace wavestep::target::dbgapi {

/// The shim's table of pinned host memory. It is empty in a process that has no shim.
class Pins {
 public:
  explicit Pins(GpuClient& client) : client_(client) {}

  /// The host's address for a byte of it, or any other address as it is.
  uint64_t host_address_of(uint64_t address);
  /// Where the GPU has the pinned parts of a range of the host's.
  std::vector<AddressRange> aliases_of(AddressRange range);
  std::vector<AddressRange> all_aliases() { return aliases_of({0, UINT64_MAX}); }
  /// Has `action` run in a private stop after each change. Only the first call that finds the shim
  /// counts.
  void follow(std::function<void()> action);

 private:
  std::vector<wire::Pin> read();

  GpuClient& client_;
  std::optional<uint64_t> table_;
  bool is_followed_ = false;
};

}  // namespace wavestep::target::dbgapi
