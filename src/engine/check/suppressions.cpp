#include "engine/check/suppressions.h"

#include <fnmatch.h>

#include <algorithm>
#include <fstream>

#include "support/error.h"
#include "support/text.h"
#include "support/text_file.h"

namespace wavestep::engine {
namespace {

constexpr unsigned kMaxLines = 100000;

/// "f" for "f<int>". Those of a class are kept.
std::string without_template_arguments(const std::string& function) {
  if (!function.ends_with('>')) return function;
  size_t end = function.size();
  for (int depth = 0; end-- > 0;) {
    depth += static_cast<int>(function[end] == '>') - static_cast<int>(function[end] == '<');
    if (depth == 0) break;
  }
  return function.substr(0, end);
}

}  // namespace

Suppressions::Rule Suppressions::Rule::parse(std::string_view line) {
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos || colon + 1 == line.size()) {
    fail("Expected KIND:PATTERN, such as race:my_kernel or *:file.hip:27.");
  }
  const std::string_view kinds = trim(line.substr(0, colon));
  return {kinds == "*" ? findings::Kinds::all() : findings::Kinds::parse(kinds),
          std::string(trim(line.substr(colon + 1)))};
}

bool Suppressions::Rule::fits(const Spot& spot) const {
  const auto matches = [](const std::string& glob, const std::string& text) {
    return glob == text || fnmatch(glob.c_str(), text.c_str(), 0) == 0;
  };
  // A file is named by its last components, as in a breakpoint.
  const auto ends = [&](const std::string& path) {
    return matches(pattern, path) || path.ends_with("/" + pattern) || matches("*/" + pattern, path);
  };
  return matches(pattern, spot.function) || matches(pattern, spot.position) ||
         matches(pattern, without_template_arguments(spot.function)) ||
         (!spot.path.empty() && (ends(spot.path) || ends(strfmt("{}:{}", spot.path, spot.line))));
}

void Suppressions::add_file(const std::string& path) {
  std::ifstream file(path);
  if (file.peek(); file.fail()) fail_with_errno(path);
  std::vector<Rule> rules = rules_;
  unsigned line_number = 0;
  try {
    while (const std::optional<std::string> whole = read_text_line(file, line_number)) {
      if (line_number > kMaxLines) fail("The file has more than {} lines.", kMaxLines);
      const std::string_view line = trim(*whole);
      if (line.empty() || line.starts_with('#')) continue;
      rules.push_back(Rule::parse(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
    }
  } catch (const Error& error) {
    fail("{}:{}: {}", path, line_number, error.what());
  }
  rules_ = std::move(rules);
}

bool Suppressions::cover(const Report& report) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    const auto fits = [&](const Spot& spot) { return rule.fits(spot); };
    const auto names_it = [&](const Report::Note& note) {
      return std::ranges::any_of(note.stack, fits) || (note.is_of_party && fits(*note.spot));
    };
    return rule.kinds.has(report.kind) &&
           (fits(report.spot) || std::ranges::any_of(report.notes, names_it));
  });
}

}  // namespace wavestep::engine
