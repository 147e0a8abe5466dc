#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/launches/hip_log.h"

namespace wavestep::engine {

/// An allocation or a device variable.
struct Region {
  AddressRange range;
  std::string variable;  ///< Empty for an allocation.
  wire::Allocation allocation;

  bool is_freed() const { return allocation.freed_at != 0; }
  /// "the 400-byte allocation at 0x7f00" or "the 4-byte device variable `counter' at 0x7f00"
  std::string title() const;
};

/// "at offset 8 in TITLE", or how far before it or past it.
std::string describe_offset(AddressRange range, uint64_t address, std::string_view title);

/// Whether a symbol of a code object is a variable that the user declared.
bool is_device_variable(const symbols::ElfSymbol& symbol);

/// The one that has the address, which may be freed, or else the closest that lives. With
/// `pointers`, only those count that one of them points into.
std::optional<Region> nearest_region(const HipLog& log, uint64_t address,
                                     const std::optional<std::vector<uint64_t>>& pointers = {});

/// Sentences on where the address lies in or beside the region, and on who made and freed that.
/// The first begins with `opening`.
std::vector<std::string> describe_region(const HipLog& log, const Region& region, uint64_t address,
                                         std::string_view opening);

}  // namespace wavestep::engine
