#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/launches/hip_log.h"

// Names for recorded stacks, of which only the code addresses are left.

namespace wavestep::engine {

/// A real call or an inlined one.
struct Place {
  uint64_t address = 0;
  std::string function;  ///< Empty if it has no name.
  symbols::SourceLine source;
  const Image* image = nullptr;
  bool is_inlined = false;
  bool is_approximate = false;  ///< The code has no line, and `source` is that of code near it.
  bool is_users = false;        ///< Not in a HIP header, a launch stub or a library of the system.

  /// Of a library such as rocPRIM, which is compiled into the user's code.
  bool is_in_installed_header() const;
};

/// Innermost first, and ending with `main`. A `pc` that is not zero comes before the calls.
std::vector<Place> places_of(const Program& program, std::span<const uint64_t> return_addresses,
                             uint64_t pc = 0);

/// The innermost that the user wrote, or failing that, included. There must be some.
const Place& users_place(std::span<const Place> places);
/// "file.hip:27", or "main+0x34".
std::string position_of(const Place& place);
/// Both in one: "at file.hip:27".
std::string describe_users_place(std::span<const Place> places);

/// "(1,0,0)"
std::string describe_triple(const std::array<uint32_t, 3>& position);

/// "hipMalloc at file.hip:27"
std::string describe_site(const HipLog& log, uint64_t site);

/// "ns::scale<int>" for the kernel or function that has the address, or else the address.
std::string function_name(const Program& program, uint64_t address);

}  // namespace wavestep::engine
