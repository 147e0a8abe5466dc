#include "engine/provenance/made_nan.h"

#include "engine/provenance/users_place.h"

namespace wavestep::engine {
namespace {

using Use = findings::MadeNan::Use;

/// These begin with the same steps, which an optimiser makes only once for one argument.
bool takes_logarithm(const UsersPlace& place) {
  const std::string& name = place.routine();
  return name.starts_with("log") || name.starts_with("pow");
}

bool matters(const Program& program, const UsersPlace& maker, const Use& use) {
  if (use.kind == Use::Kind::Published) return true;
  const UsersPlace user(program, use.place);
  if (use.kind == Use::Kind::Kept) return user.is_statement();
  return maker.has_line() && user.has_line() && !user.shares_routine_with(maker) &&
         !(takes_logarithm(maker) && takes_logarithm(user) && maker.routine() != user.routine());
}

}  // namespace

LaneMask lanes_that_matter(const Program& program, const findings::MadeNan& nan) {
  const UsersPlace maker(program, nan.place);
  // The user has written NAN, and knows it.
  if (nan.is_constant && maker.routine().empty()) return 0;
  LaneMask lanes = 0;
  for (const Use& use : nan.uses) {
    if ((use.lanes & ~lanes) != 0 && matters(program, maker, use)) lanes |= use.lanes;
  }
  for (const auto& [place, its_lanes] : nan.precedents) {
    if ((lanes & its_lanes) == 0) continue;
    // An optimiser may have left a routine's test with only the caller's line, or with none.
    const UsersPlace earlier(program, place);
    const bool is_unplaced = earlier.routine().empty() &&
                             (!earlier.has_line() || earlier.position() == maker.position());
    if (maker.shares_routine_with(earlier) || (nan.is_constant && is_unplaced)) lanes &= ~its_lanes;
  }
  return lanes;
}

std::string describe_nan(const Program& program, const findings::MadeNan& nan, unsigned lane) {
  std::string text = "NaN";
  if (const UsersPlace maker(program, nan.place); !maker.routine().empty()) {
    text += " in " + maker.routine();
  }
  const auto arithmetic = nan.arithmetic.find(lane);
  return arithmetic != nan.arithmetic.end() ? text + " from " + arithmetic->second : text;
}

}  // namespace wavestep::engine
