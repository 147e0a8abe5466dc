#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "symbols/frame_rules.h"
#include "symbols/lazy.h"
#include "symbols/location.h"

namespace wavestep::symbols {

/// Any may be empty.
struct FrameSections {
  FrameSection eh_frame;
  FrameSection eh_frame_hdr;
  FrameSection debug_frame;
};

/// Unwinds by a module's call-frame information. The rules for each pc are worked out once.
class CallFrames {
 public:
  explicit CallFrames(const FrameSections& sections) : sections_(sections) {}

  /// `pc` is a file address. All give nothing where no rule defines the frame's address.
  std::optional<CallerState> unwind(uint64_t pc, uint64_t load_bias, FrameAccess& frame) const;
  std::optional<Address> cfa(uint64_t pc, uint64_t load_bias, FrameAccess& frame) const;
  Location entry_register(RegisterId id, uint64_t pc, uint64_t load_bias, FrameAccess& frame) const;

 private:
  const std::optional<FrameRules>& rules_at(uint64_t pc) const;
  std::optional<FrameRules> read_rules(uint64_t pc) const;

  FrameSections sections_;
  Lazy<std::vector<FrameEntry>> eh_entries_;
  Lazy<std::vector<FrameEntry>> debug_entries_;
  mutable std::unordered_map<uint64_t, std::optional<FrameRules>> rules_;
};

}  // namespace wavestep::symbols
