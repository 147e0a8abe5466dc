#include "engine/control/gathering.h"

#include <algorithm>

namespace wavestep::engine {
namespace {

constexpr std::chrono::milliseconds kLongestLull{50};
constexpr std::chrono::seconds kLongestWait{1};

}  // namespace

bool Gathering::is_over(target::Gpu& gpu, const std::deque<Stop>& waiting) {
  const Clock::time_point now = Clock::now();
  if (std::exchange(arrivals_, waiting.size()) != waiting.size()) last_arrival_ = now;
  if (now - last_arrival_ > kLongestLull || now - start_ > kLongestWait) return true;

  std::vector<target::WaveId> arrived;
  arrived.reserve(waiting.size());
  for (const Stop& stop : waiting) arrived.push_back(stop.thread.wave.id);
  std::ranges::sort(arrived);
  return std::ranges::all_of(gpu.waves(), [&](const target::Wave& wave) {
    return wave.dispatch != dispatch_ || std::ranges::binary_search(arrived, wave.id) ||
           gpu.waits_at_barrier(wave.id);
  });
}

}  // namespace wavestep::engine
