#include "ui/cli/render/ranges.h"

#include <algorithm>

#include "support/format.h"
#include "support/text.h"

namespace wavestep::cli {
namespace {

constexpr size_t kMostShown = 6;

struct Box {
  target::Dim3 first;
  target::Dim3 last;

  bool operator==(const Box&) const = default;
};

std::string range_text(uint64_t first, uint64_t last) {
  return first == last ? strfmt("{}", first) : strfmt("{}-{}", first, last);
}

std::string abridged(std::vector<std::string> ranges) {
  if (ranges.size() > kMostShown) {
    ranges.resize(kMostShown);
    ranges.emplace_back("...");
  }
  return join(ranges, " ");
}

/// Joins the boxes that follow each other along one axis and are alike along the others.
std::vector<Box> join_along(size_t axis, const std::vector<Box>& boxes) {
  std::vector<Box> joined;
  for (const Box& box : boxes) {
    const auto is_continued = [&](Box earlier) {
      if (earlier.last[axis] + 1 != box.first[axis]) return false;
      earlier.first[axis] = box.first[axis];
      earlier.last[axis] = box.last[axis];
      return earlier == box;
    };
    const auto earlier = std::find_if(joined.rbegin(), joined.rend(), is_continued);
    if (earlier == joined.rend()) {
      joined.push_back(box);
    } else {
      earlier->last = box.last;
    }
  }
  return joined;
}

}  // namespace

std::string number_ranges(std::span<const int> numbers) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(range_text(numbers[first], numbers[last]));
  }
  return abridged(std::move(ranges));
}

std::string block_ranges(std::span<const target::Dim3> blocks) {
  std::vector<Box> boxes;
  for (const target::Dim3& block : blocks) boxes.push_back({block, block});
  std::ranges::sort(boxes, {}, [](const Box& box) {
    return std::array{box.first[2], box.first[1], box.first[0]};
  });
  boxes.erase(std::ranges::unique(boxes).begin(), boxes.end());
  for (size_t axis = 0; axis < target::Dim3().size(); ++axis) boxes = join_along(axis, boxes);

  std::vector<std::string> ranges;
  ranges.reserve(boxes.size());
  for (const auto& [first, last] : boxes) {
    ranges.push_back(strfmt("({},{},{})", range_text(first[0], last[0]),
                            range_text(first[1], last[1]), range_text(first[2], last[2])));
  }
  return abridged(std::move(ranges));
}

}  // namespace wavestep::cli
