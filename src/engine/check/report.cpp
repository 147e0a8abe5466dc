#include "engine/check/report.h"

#include "support/format.h"

namespace wavestep::engine {
namespace {

/// A runaway recursion has hundreds of frames that are all alike.
void add_stack(const std::vector<Spot>& stack, std::vector<std::string>& lines) {
  for (size_t level = 0; level < stack.size();) {
    const Spot& frame = stack[level];
    lines.push_back(frame.path.empty()
                        ? strfmt("    #{} {}", level, frame.position)
                        : strfmt("    #{} {} at {}", level, frame.function, frame.position));
    const size_t first = level;
    while (level < stack.size() && stack[level].position == frame.position &&
           stack[level].function == frame.function) {
      ++level;
    }
    if (level - first > 1) lines.back() += strfmt(", {} times", level - first);
  }
}

}  // namespace

std::vector<std::string> lines_of(const Report& report) {
  std::vector<std::string> lines{
      strfmt("{}: error: {}: {}", report.spot.position, name_of(report.kind), report.what)};
  for (const Report::Note& note : report.notes) {
    lines.push_back("  " + note.text);
    add_stack(note.stack, lines);
  }
  if (report.count != 0) {
    lines.push_back(strfmt("  Seen {} time{}.", report.count, report.count == 1 ? "" : "s"));
  }
  return lines;
}

}  // namespace wavestep::engine
