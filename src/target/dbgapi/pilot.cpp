// The part of Pilot that takes the debugger's requests.

#include "target/dbgapi/pilot.h"

#include <algorithm>

namespace wavestep::target::dbgapi {

void Pilot::halt(std::span<const WaveId> waves) {
  const auto moves = [&](WaveId wave) {
    const auto found = courses_.find(wave);
    return found == courses_.end() || found->second.state != State::Halted;
  };
  if (std::ranges::none_of(waves, moves)) return;
  process_.keep_suspended();
  for (const WaveId wave : waves) {
    if (!moves(wave)) continue;
    const abi::Status status = process_.api().wave_stop(wave);
    if (status != abi::Status::ErrorInvalidWaveId) process_.library().check(status);
  }
  take_events();
  // A wave that was running has ended without an event.
  for (const WaveId wave : waves) {
    if (moves(wave)) on_end(wave);
  }
}

HaltedWave Pilot::halted(WaveId wave) {
  halt({&wave, 1});
  return {process_, memory_, wave};
}

void Pilot::set_motion(Course& course, const Motion& motion) {
  std::vector<uint64_t> planted;
  try {
    for (const uint64_t address : motion.destinations) {
      memory_.plant(address);
      planted.push_back(address);
    }
  } catch (const Error&) {
    for (const uint64_t address : planted) memory_.remove(address);
    throw;
  }
  for (const uint64_t address : course.motion.destinations) memory_.remove(address);
  course.motion = motion;
}

void Pilot::resume(std::span<const WaveId> waves, const Motion& motion) {
  halt(waves);
  for (const WaveId wave : waves) {
    const auto found = courses_.find(wave);
    if (found == courses_.end() || found->second.standing == Standing::Abandoned) continue;
    set_motion(found->second, motion);
    found->second.is_new_here = false;
  }
  carry_on(waves);
}

void Pilot::carry_on(std::span<const WaveId> waves) {
  for (const WaveId wave : waves) {
    const auto found = courses_.find(wave);
    if (found == courses_.end() || found->second.standing != Standing::Stopped) continue;
    found->second.standing = Standing::Live;
    found->second.exception.reset();
    idle_.insert(wave);
  }
}

std::vector<WaveId> Pilot::stop(std::span<const WaveId> waves) {
  halt(waves);
  std::vector<WaveId> stopped;
  for (const WaveId wave : waves) {
    if (idle_.erase(wave) == 0) continue;
    courses_.at(wave).standing = Standing::Stopped;
    stopped.push_back(wave);
  }
  return stopped;
}

void Pilot::deliver_exception(WaveId wave) {
  const auto found = courses_.find(wave);
  if (found == courses_.end() || !found->second.exception) return;
  Course& course = found->second;
  const abi::Exception exception = std::exchange(course.exception, {})->for_runtime;
  set_motion(course, Motion::run());
  course.standing = Standing::Abandoned;
  course.state = State::Running;  // So the library has it, though it leaves the wave halted.
  process_.library().check(process_.api().wave_resume(wave, abi::ResumeMode::Normal, exception));
}

void Pilot::set_confinement(std::optional<std::set<WaveId>> waves) {
  confinement_ = std::move(waves);
  guard_kernel_entries();
  if (!confinement_) return;
  std::vector<WaveId> others = survey();
  std::erase_if(others, [&](WaveId wave) {
    return confinement_->contains(wave) || !inventory_.is_programs(wave);
  });
  halt(others);
}

void Pilot::hold_launches(bool held) {
  if (std::exchange(holds_launches_, held) != held) guard_kernel_entries();
}

// The library can keep waves from starting too, but then the runtime's kernels and barrier packets
// wait as well, and a host thread that is stepped over a copy never comes back.
void Pilot::guard_kernel_entries() {
  std::set<uint64_t> entries;
  if (holds_launches()) entries = inventory_.kernel_entries();
  for (const uint64_t entry : entries) {
    if (!guarded_entries_.contains(entry)) memory_.plant(entry);
  }
  for (const uint64_t entry : std::exchange(guarded_entries_, entries)) {
    if (!entries.contains(entry)) memory_.remove(entry);
  }
}

bool Pilot::is_barred(WaveId wave, const Course& course) {
  if (!holds_launches() || !inventory_.is_programs(wave)) return false;
  if (confinement_) return !confinement_->contains(wave);
  return course.is_new_here && guarded_entries_.contains(HaltedWave(process_, memory_, wave).pc());
}

void Pilot::insert_breakpoint(uint64_t address) {
  if (breakpoints_.contains(address)) return;
  memory_.plant(address);
  breakpoints_.insert(address);
}

void Pilot::remove_breakpoint(uint64_t address) {
  if (breakpoints_.erase(address) != 0) memory_.remove(address);
}

void Pilot::halt_watched_waves() {
  std::vector<WaveId> waves = survey();
  std::erase_if(waves, [&](WaveId wave) { return !watches_.needs_steps_of(wave); });
  halt(waves);
}

void Pilot::halt_all() { halt(std::vector(survey())); }

void Pilot::let_go() {
  survey();
  std::vector<WaveId> waves;
  for (const auto& [wave, course] : courses_) {
    if (course.standing != Standing::Abandoned) waves.push_back(wave);
  }
  halt(waves);
  memory_.remove_all_traps();
  for (const auto& [wave, course] : std::exchange(courses_, {})) {
    if (course.standing == Standing::Abandoned) continue;
    process_.api().wave_resume(
        wave, abi::ResumeMode::Normal,
        course.exception ? course.exception->for_runtime : abi::Exception::None);
  }
}

bool Pilot::has_watch_hits() const {
  return std::ranges::count(stops_, WaveStopReason::Watch, &WaveStop::reason) != 0;
}

bool Pilot::awaits_end() const {
  return std::ranges::any_of(courses_, [](const auto& entry) {
    return entry.second.state == State::Running && !entry.second.motion.destinations.empty();
  });
}

bool Pilot::is_in_hand(WaveId wave) const {
  const auto found = courses_.find(wave);
  return found != courses_.end() && found->second.state != State::Running;
}

bool Pilot::is_kept(WaveId wave) {
  const auto found = courses_.find(wave);
  if (found == courses_.end()) return false;
  const Course& course = found->second;
  return course.standing != Standing::Live ||
         (course.state == State::Halted && is_barred(wave, course));
}

std::vector<WaveStop> Pilot::exceptions() const {
  std::vector<WaveStop> stops;
  for (const auto& [wave, course] : courses_) {
    if (course.exception) stops.push_back(course.exception->stop);
  }
  return stops;
}

bool Pilot::waits_at_barrier(WaveId wave) {
  if (const auto found = courses_.find(wave); found != courses_.end()) {
    const Course& course = found->second;
    if (course.standing != Standing::Live) return false;
    if (course.state == State::Stepping && !course.step.is_at_barrier) return false;
  }
  if (!at_barriers_) at_barriers_ = find_waves_at_barriers();
  return at_barriers_->contains(wave);
}

// A wave that steps a barrier is left alone, since halting it there would count as the step's end.
std::set<WaveId> Pilot::find_waves_at_barriers() {
  std::vector<WaveId> running = survey();
  std::erase_if(running, [&](WaveId wave) { return is_in_hand(wave); });
  halt(running);

  struct Workgroup {
    std::vector<WaveId> arrived;
    bool has_latecomer = false;
  };
  std::map<std::pair<DispatchId, Dim3>, Workgroup> workgroups;
  for (const auto& [id, course] : courses_) {
    const std::optional<Wave> wave = inventory_.find_wave(id);
    if (!wave) continue;
    Workgroup& workgroup = workgroups[{wave->dispatch, wave->workgroup}];
    if (course.state == State::Stepping ? course.step.is_at_barrier
                                        : HaltedWave(process_, memory_, id).is_in_barrier()) {
      workgroup.arrived.push_back(id);
    } else {
      workgroup.has_latecomer = true;
    }
  }
  std::set<WaveId> waiting;
  for (const auto& [place, workgroup] : workgroups) {
    if (workgroup.has_latecomer) waiting.insert(workgroup.arrived.begin(), workgroup.arrived.end());
  }
  return waiting;
}

}  // namespace wavestep::target::dbgapi
