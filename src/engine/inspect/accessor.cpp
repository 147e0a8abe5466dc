#include "engine/inspect/accessor.h"

#include "engine/launches/places.h"
#include "engine/stack/activation.h"
#include "support/format.h"
#include "support/text.h"

namespace wavestep::engine {
namespace {

std::string coordinates(const target::Dim3& position) {
  return strfmt("({},{},{})", position[0], position[1], position[2]);
}

}  // namespace

std::string lane_ranges(LaneMask lanes) {
  std::vector<std::string> ranges;
  while (lanes != 0) {
    const unsigned first = std::countr_zero(lanes);
    const unsigned end = first + std::countr_one(lanes >> first);
    ranges.push_back(end == first + 1 ? strfmt("{}", first) : strfmt("{}-{}", first, end - 1));
    lanes &= ~first_lanes(end);
  }
  return join(ranges, " ");
}

std::vector<uint64_t> return_addresses_of(Process& process, const Thread& wave) {
  constexpr size_t kMaxCallers = 64;
  std::vector<uint64_t> addresses;
  std::vector<std::unique_ptr<Activation>> calls;
  calls.push_back(std::make_unique<Activation>(process, wave, 0));
  while (calls.size() <= kMaxCallers && calls.emplace_back(calls.back()->make_caller())) {
    addresses.push_back(calls.back()->pc());
  }
  return addresses;
}

AccessPlace::AccessPlace(Process& process, const Thread& wave, uint64_t pc)
    : process_(process),
      wave_(wave.wave),
      place_(describe_users_place(
          places_of(process.program(), return_addresses_of(process, wave), pc))) {}

std::string AccessPlace::describe(LaneMask lanes) const {
  if (wave_.is_stray()) {
    return strfmt("{}, {}", lanes == 0 ? "a wave" : strfmt("lanes [{}]", lane_ranges(lanes)),
                  place_);
  }
  const std::string block = coordinates(wave_.workgroup);
  if (lanes == 0) return strfmt("a wave of block {}, {}", block, place_);

  const WaveGeometry geometry = process_.geometry_of(wave_);
  const std::string first = coordinates(geometry.position_of(std::countr_zero(lanes)));
  if (std::has_single_bit(lanes)) {
    return strfmt("lane {}, block {} thread {}, {}", lane_ranges(lanes), block, first, place_);
  }
  return strfmt("lanes [{}], block {} from thread {}, {}", lane_ranges(lanes), block, first,
                place_);
}

}  // namespace wavestep::engine
