#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "findings/kind.h"
#include "support/address.h"

// What a check has found, in addresses and numbers. Names and lines are the reporter's business.

namespace wavestep::findings {

/// Someone with a part in a finding: a work-item at an instruction, or a call of the host's.
struct Party {
  /// What it did, as a note begins: "the read", "the other waves wait", "last written". The
  /// culprit needs none.
  std::string deed;

  // Of a work-item. Whatever is not known is left out.
  uint64_t pc = 0;
  std::vector<uint64_t> return_addresses;  ///< Innermost first.
  uint64_t kernel_entry = 0;
  std::optional<std::array<uint32_t, 3>> block;
  std::optional<std::array<uint32_t, 3>> thread;
  uint64_t wave = 0;  ///< Its id on the device, also if it has ended.
  unsigned lane = 0;
  /// In a race: a byte that both have touched, as the GPU addresses it, and whether this one wrote.
  std::optional<Address> address;
  bool writes = false;

  // The packet that it runs for, which leads to the HIP call and the graph's node.
  uint64_t ring = 0;
  uint64_t packet = 0;

  /// A `wire::CallSite`, for a copy or fill, or a launch whose packet the log may have forgotten.
  /// Without a `pc` the party is this call, or else the packet's.
  uint64_t site = 0;
  uint64_t call = 0;  ///< Its number, if that is known.
};

/// The allocation or variable that an access was meant for.
struct Object {
  AddressRange range;         ///< In the address space of the access.
  std::string variable;       ///< Empty for an allocation.
  uint64_t allocated_at = 0;  ///< A `wire::CallSite`.
  uint64_t freed_at = 0;
};

struct Finding {
  /// In `what`, stands for the memory: "`tile'" or "a 4000-byte allocation".
  static constexpr std::string_view kMemory = "{memory}";

  Kind kind{};
  /// Ends the report's first line: "write of 4 bytes just past the end of {memory}".
  std::string what;
  Party culprit;
  std::vector<Party> others;
  /// In global, local or private memory. The report says where in its object it lies.
  std::optional<Address> address;
  /// If it is left out, the reporter takes the one that has the address.
  std::optional<Object> object;
  std::vector<std::string> notes;  ///< Whole sentences, such as advice.

  /// The wave that stops with a `Finding` event if the receipt says so. Zero if none can. In a race
  /// it is the party that came second, which need not be the culprit.
  uint64_t wave = 0;
  unsigned lane = 0;
  /// Or else the host thread stops that is in the culprit's call, waiting for the check.
  bool is_in_call = false;
  /// The program cannot go on, so `wavestep check` ends it, also if the finding is suppressed.
  bool is_fatal = false;
};

}  // namespace wavestep::findings
