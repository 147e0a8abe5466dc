#include "engine/control/gathering.h"

#include <algorithm>
#include <utility>

namespace wavestep::engine {
namespace {

constexpr std::chrono::milliseconds kLongestLull{50};
constexpr std::chrono::seconds kLongestWait{1};

}  // namespace

bool Gathering::is_over(target::Gpu& gpu, size_t arrivals) {
  const Clock::time_point now = Clock::now();
  if (std::exchange(arrivals_, arrivals) != arrivals) last_arrival_ = now;
  if (now - last_arrival_ > kLongestLull || now - start_ > kLongestWait) return true;

  return std::ranges::all_of(gpu.waves(), [&](const target::Wave& wave) {
    return wave.dispatch != dispatch_ || gpu.is_halted(wave.id) || gpu.waits_at_barrier(wave.id);
  });
}

}  // namespace wavestep::engine
