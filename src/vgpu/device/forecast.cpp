#include "vgpu/device/forecast.h"

#include "support/whole_wave_mode.h"

namespace wavestep::vgpu {
namespace {

constexpr unsigned kMaxSearch = 20000;
constexpr size_t kPathLength = 64;

}  // namespace

Forecast::Forecast(Machine& machine, const WaveState& wave, ByteView lds)
    : machine_(machine),
      original_(wave),
      original_lds_(lds),
      sandbox_(machine.arch, machine.memory) {}

std::vector<uint64_t> Forecast::path_of(unsigned lane) {
  sandbox_.load(original_, original_lds_);
  WaveState& wave = sandbox_.wave();
  const std::optional<uint64_t> start = run_until_on(wave, lane);
  if (!start) return {};
  std::vector<uint64_t> path{*start};
  for (size_t count = 0; count < kPathLength; ++count) {
    if (has_lane(wave.exec(), lane)) path.push_back(wave.pc);
    if (!step()) break;
  }
  return path;
}

std::optional<uint64_t> Forecast::run_until_on(WaveState& wave, unsigned lane) {
  bool is_spilling = false;
  for (unsigned count = 0; count < kMaxSearch; ++count) {
    if (!is_spilling) wave.set_exec(0);
    const uint64_t pc = wave.pc;
    uint32_t word = 0;
    machine_.memory.read(pc, writable_bytes_of(word));
    if (!step()) break;
    is_spilling = wave.exec() == wave.all_lanes && (is_spilling || enters_whole_wave_mode(word));
    if (!is_spilling && has_lane(wave.exec(), lane)) return pc;
  }
  return std::nullopt;
}

}  // namespace wavestep::vgpu
