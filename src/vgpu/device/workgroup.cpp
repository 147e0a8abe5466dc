#include "vgpu/device/workgroup.h"

#include <algorithm>
#include <utility>

namespace wavestep::vgpu {

uint64_t Workgroup::wave_id(unsigned wave) const {
  return dispatch->first_wave + index * dispatch->launch.waves_per_workgroup() + wave;
}

bool Workgroup::is_barred(unsigned wave) const {
  const auto& confinement = dispatch->supervision->confinement;
  return confinement && !dispatch->belongs_to_runtime &&
         !std::ranges::binary_search(*confinement, wave_id(wave));
}

bool Workgroup::can_run(unsigned wave) const {
  return waves[wave].phase == ResidentWave::Phase::Ready &&
         waves[wave].standing == ResidentWave::Standing::Live && !is_barred(wave);
}

bool Workgroup::has_ended() const {
  return std::ranges::all_of(
      waves, [](const ResidentWave& wave) { return wave.phase == ResidentWave::Phase::Ended; });
}

void Workgroup::become(uint64_t number) {
  index = number;
  place = dispatch->launch.place_of(number);
  is_prepared = has_run = is_observed = false;
  waves.resize(place.waves());
  for (ResidentWave& wave : waves) {
    wave.phase = ResidentWave::Phase::Ready;
    wave.standing = ResidentWave::Standing::Live;
  }
}

void Workgroup::prepare() {
  if (std::exchange(is_prepared, true)) return;
  const Launch& launch = dispatch->launch;
  lds.resize(launch.lds_size());  // What it held stays, as on hardware.
  for (unsigned i = 0; i < waves.size(); ++i) {
    launch.start_wave(waves[i].state, place, i, private_slot * launch.waves_per_workgroup() + i);
  }
}

WaveEvent& Workgroup::stop(unsigned wave, WaveEventKind kind) {
  ResidentWave& stopped = waves[wave];
  stopped.phase = ResidentWave::Phase::Stopped;
  // Only a debug trap leaves it at an instruction that it has not been checked at.
  stopped.is_leaving = kind != WaveEventKind::DebugTrap && kind != WaveEventKind::Exited;
  if (kind == WaveEventKind::Arrived || kind == WaveEventKind::Exited) stopped.course.reset();
  return stopped.event.emplace(
      WaveEvent{wave_id(wave), kind, stopped.state.pc, dispatch->launch.entry()});
}

void Workgroup::stop_for_finding(unsigned wave) {
  ResidentWave& guilty = waves[wave];
  if (guilty.event || guilty.standing != ResidentWave::Standing::Live) return;
  if (guilty.phase == ResidentWave::Phase::AtBarrier) guilty.state.pc -= kBarrierSize;
  stop(wave, WaveEventKind::Finding);
}

}  // namespace wavestep::vgpu
