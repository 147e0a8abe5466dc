#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "findings/finding.h"

namespace wavestep::engine {

/// A place in the code, in words that outlast the process.
struct Spot {
  std::string function;
  /// "file.hip:27", or without debug information "kernel+0x40".
  std::string position;
  std::string path;  ///< Of the source file. Empty if there is none.
  unsigned line = 0;
  bool is_approximate = false;  ///< As in `Place`.
};

/// One bug, however many work-items hit it.
struct Report {
  struct Note {
    std::string text;          ///< A whole sentence.
    std::optional<Spot> spot;  ///< The place that it names.
    std::vector<Spot> stack;   ///< Innermost first.
    bool is_of_party = false;  ///< The spot is where another had a part in the bug.
  };

  findings::Kind kind{};
  std::string what;
  Spot spot;  ///< The culprit's innermost line that the user wrote.
  std::vector<Note> notes;
  /// Those of its first occurrence, in numbers that hold for that run. The culprit is first.
  std::vector<findings::Party> parties;
  uint64_t count = 0;
  bool is_suppressed = false;
};

/// The first is as a compiler's, and the others are indented. With a count of zero, none is given.
std::vector<std::string> lines_of(const Report& report);

}  // namespace wavestep::engine
