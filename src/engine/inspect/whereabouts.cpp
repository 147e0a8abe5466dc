#include "engine/inspect/whereabouts.h"

#include <map>
#include <tuple>

#include "engine/inspect/view.h"
#include "support/format.h"

namespace wavestep::engine {
namespace {

/// Finds the user's line of each wave. Most share their pc, which then has to be looked up once.
class Locator {
 public:
  explicit Locator(const Surroundings& surroundings) : surroundings_(surroundings) {}

  WaveGroup place_of(const KnownThread& wave) {
    const std::pair key(surroundings_.process->pc(wave), wave.entered);
    if (const auto known = places_.find(key); known != places_.end()) return known->second;

    const View view(surroundings_, wave);
    const Frame& frame = users_frame(view.stack());
    WaveGroup place{.function = frame.name(), .pc = frame.pc()};
    if (frame.source.line != 0) place.source = frame.source;
    // In a real call to HIP's headers, the pc does not tell which line made it.
    if (frame.activation == view.stack().innermost().activation) places_.emplace(key, place);
    return place;
  }

 private:
  const Surroundings& surroundings_;
  std::map<std::pair<uint64_t, const symbols::Function*>, WaveGroup> places_;
};

}  // namespace

std::string WaveGroup::place() const {
  return source.file != nullptr ? strfmt("{} at {}:{}", function, source.file->name, source.line)
                                : strfmt("{:#x} in {}", pc, function);
}

std::string_view name_of(WaveGroup::State state) {
  switch (state) {
    case WaveGroup::State::Stopped: return "stopped";
    case WaveGroup::State::Running: return "running";
    default: return "at barrier";
  }
}

std::vector<WaveGroup> group_waves(const Surroundings& surroundings, const RunControl& control,
                                   const std::function<void()>& check_interrupt) {
  using State = WaveGroup::State;
  Process& process = *surroundings.process;
  const GpuHold snapshot(&process);
  process.refresh_threads();

  Locator locator(surroundings);
  std::vector<WaveGroup> groups;
  std::map<std::tuple<target::DispatchId, State, std::string>, size_t> indexes;
  for (const auto& [number, thread] : process.threads().by_number()) {
    if (!thread.is_wave()) continue;
    check_interrupt();
    WaveGroup own = locator.place_of(thread);
    own.state = process.gpu().waits_at_barrier(thread.wave.id) ? State::AtBarrier
                : control.is_running(thread)                   ? State::Running
                                                               : State::Stopped;
    const auto [index, is_new] =
        indexes.try_emplace({thread.wave.dispatch, own.state, own.place()}, groups.size());
    if (is_new) groups.push_back(std::move(own));
    groups[index->second].waves.push_back(thread);
  }
  return groups;
}

LaneStates::LaneStates(Process& process, const Thread& wave)
    : all(first_lanes(wave.wave.lane_count)),
      used(first_lanes(process.geometry_of(wave.wave).used_lanes())),
      active(process.active_lanes(wave) & used) {}

}  // namespace wavestep::engine
