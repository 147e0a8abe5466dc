#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "target/core/core.h"

namespace wavestep::target::core {

/// What Wavestep adds to a core, in a note of its own.
struct Remarks {
  std::optional<WaveName> focus;
  uint32_t lane = 0;
  /// The driver's layout has no place for a fault's address and lanes.
  std::vector<std::pair<WaveName, WaveStop>> exceptions;
  std::map<pid_t, std::string> thread_names;
  std::vector<HostMapping> mappings;
};

Bytes encode_remarks(const Remarks& remarks);
/// Throws if the note is damaged or of a later version.
Remarks decode_remarks(ByteView note);

}  // namespace wavestep::target::core
