#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/check/report.h"

namespace wavestep::engine {

/// Findings that the user does not want to hear of. Each line of a file is `KIND:PATTERN`.
class Suppressions {
 public:
  /// Adds nothing if it throws `Error`, which names the line.
  void add_file(const std::string& path);

  /// Whether a pattern fits a function, file or line of any party to the report.
  bool cover(const Report& report) const;

 private:
  struct Rule {
    findings::Kinds kinds;
    std::string pattern;

    static Rule parse(std::string_view line);
    bool fits(const Spot& spot) const;
  };

  std::vector<Rule> rules_;
};

}  // namespace wavestep::engine
