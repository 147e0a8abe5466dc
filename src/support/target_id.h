#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wavestep {

/// A GPU target as the compiler names it: "gfx90a:sramecc+:xnack-". Code that leaves a feature out
/// runs with either setting.
struct TargetId {
  /// Nothing if it has a feature other than these two.
  static std::optional<TargetId> parse(std::string_view text);
  std::string to_string() const;

  std::string processor;
  std::optional<bool> sramecc;
  std::optional<bool> xnack;
};

/// A target's name without its features, known or not.
std::string processor_of(std::string_view target);

/// Whether a GPU runs code that was built for `code`, which may be a generic target. Unless its
/// name says otherwise, a GPU has sramecc and lacks xnack.
bool can_run(std::string_view gpu, std::string_view code);

}  // namespace wavestep
