#include "findings/kind.h"

#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace wavestep::findings {
namespace {

struct Description {
  std::string_view name;
  std::string_view summary;
};

constexpr std::array<Description, kAllKinds.size()> kDescriptions{{
    {"out-of-bounds", "An access lies outside the allocation or variable that it is meant for."},
    {"use-after-free", "Memory is used after it was freed."},
    {"uninitialized", "A value that was never written decides a branch, an address or a result."},
    {"race", "Nothing orders two accesses to the same memory, and one of them writes."},
    {"barrier", "Waves of one workgroup meet at different barriers of the source."},
    {"hang", "No wave can make progress."},
    {"stack-overflow", "A work-item needs more stack than it has."},
}};

}  // namespace

std::string_view name_of(Kind kind) { return kDescriptions.at(static_cast<size_t>(kind)).name; }

std::string_view summary_of(Kind kind) {
  return kDescriptions.at(static_cast<size_t>(kind)).summary;
}

Kind kind_named(std::string_view name) {
  for (const Kind kind : kAllKinds) {
    if (name_of(kind) == name) return kind;
  }
  fail("There is no kind of check \"{}\". The kinds are {}.", name, Kinds::all().to_string());
}

Kinds Kinds::all() {
  Kinds kinds;
  for (const Kind kind : kAllKinds) kinds.add(kind);
  return kinds;
}

Kinds Kinds::parse(std::string_view list) {
  Kinds kinds;
  for (size_t begin = 0; begin <= list.size();) {
    const std::string_view name = list.substr(begin, list.find(',', begin) - begin);
    kinds.add(kind_named(trim(name)));
    begin += name.size() + 1;
  }
  return kinds;
}

std::string Kinds::to_string() const {
  std::vector<std::string_view> names;
  for (const Kind kind : kAllKinds) {
    if (has(kind)) names.push_back(name_of(kind));
  }
  return join(names, ",");
}

}  // namespace wavestep::findings
