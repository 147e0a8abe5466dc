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
      private_memory_((wave.private_memory.size() + sizeof(Row) - 1) / sizeof(Row)),
      code_(machine.arch, *this),
      interpreter_(*this, code_, *this) {}

std::vector<uint64_t> Forecast::path_of(unsigned lane) {
  WaveState wave = original_;
  lds_.assign(original_lds_.begin(), original_lds_.end());
  machine_.memory.read(
      wave.private_memory.begin,
      std::as_writable_bytes(std::span(private_memory_)).first(wave.private_memory.size()));

  const std::optional<uint64_t> start = run_until_on(wave, lane);
  if (!start) return {};
  std::vector<uint64_t> path{*start};
  for (size_t count = 0; count < kPathLength; ++count) {
    if (has_lane(wave.exec(), lane)) path.push_back(wave.pc);
    if (!step(wave)) break;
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
    if (!step(wave)) break;
    is_spilling = wave.exec() == wave.all_lanes && (is_spilling || enters_whole_wave_mode(word));
    if (!is_spilling && has_lane(wave.exec(), lane)) return pc;
  }
  return std::nullopt;
}

bool Forecast::step(WaveState& wave) {
  return interpreter_.run(wave, lds_, 1).reason <= StopReason::Yield;
}

std::optional<Window> Forecast::translate(uint64_t address) {
  const AddressRange own = original_.private_memory;
  if (own.contains(address)) {
    return Window{own, reinterpret_cast<std::byte*>(private_memory_.data()), true};
  }
  std::optional<Window> window = machine_.memory.translate(address);
  if (!window || window->range.contains(own.begin)) return std::nullopt;
  window->writable = false;
  return window;
}

bool Forecast::read_indirect(uint64_t address, ByteSpan out) {
  return machine_.memory.read_indirect(address, out);
}

}  // namespace wavestep::vgpu
