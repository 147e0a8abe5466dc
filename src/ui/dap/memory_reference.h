#pragma once

#include <string>
#include <string_view>

#include "support/address.h"

namespace wavestep::dap {

/// "0x7f00" for global memory. Shared and private memory also needs to say whose it is, by the
/// thread's number and the lane: "local#0x10@9.4".
struct MemoryReference {
  Address address;
  int thread = 0;
  unsigned lane = 0;

  /// Throws `Error`. A global address may also be decimal.
  static MemoryReference parse(std::string_view text);
  std::string text() const;
};

}  // namespace wavestep::dap
