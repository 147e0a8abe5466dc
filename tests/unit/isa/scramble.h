#pragma once

#include <random>

#include "unit/isa/rig.h"

// Random states in which to run random code.

namespace wavestep::vgpu {

constexpr std::pair<std::string_view, unsigned> kKindsOfWave[] = {
    {"gfx90a", 64}, {"gfx942", 64}, {"gfx1100", 32}, {"gfx1100", 64}};

/// Many of the values are parts of addresses that work, so that accesses get somewhere.
inline void scramble_registers(Rig& rig, std::mt19937_64& random) {
  const auto value = [&]() -> uint32_t {
    const uint64_t bits = random(), rest = bits >> 8;
    const uint64_t likely[] = {0,
                               0,
                               0,
                               1,
                               rest % 2048,
                               Rig::kData + rest % Rig::kRegionSize,
                               Rig::kPrivate,
                               Rig::kCode,
                               Rig::kData,
                               rest};
    return likely[bits % std::size(likely)];
  };
  WaveState& wave = rig.wave;
  const unsigned count = random() % 4 == 0 ? 8 : 256;
  wave.rows = std::vector<Row>();  // No room to spare, so that a sanitizer sees an overrun.
  wave.reset(count, rig.arch.has_agprs && count > 8 ? count : 0);
  wave.private_memory = {Rig::kPrivate, Rig::kPrivate + 4096};
  std::array<Row, 8> kinds;
  for (Row& row : kinds) {
    random() % 2 == 0 ? row.fill(value()) : std::generate(row.begin(), row.end(), value);
  }
  for (Row& row : wave.rows) row = kinds[random() % kinds.size()];
  std::ranges::generate(wave.scalars, value);
  wave.set_pair(kFlatScratch, Rig::kPrivate);
}

inline void scramble_controls(WaveState& wave, std::mt19937_64& random) {
  const unsigned shift = random() % kLanes;
  wave.set_exec(random() % 2 == 0 ? kAllLanes : random() >> shift);
  wave.mode = random() % 4 == 0 ? random() : kDefaultMode;
}

}  // namespace wavestep::vgpu
