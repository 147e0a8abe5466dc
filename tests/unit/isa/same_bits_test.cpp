// The code for each kind of host processor gives the same bits, for every vector instruction.

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <cmath>
#include <random>
#include <set>
#include <sstream>

#include "support/format.h"
#include "unit/isa/rig.h"
#include "vgpu/isa/decoder.h"
#include "vgpu/isa/half.h"

namespace wavestep::vgpu {
namespace {

constexpr unsigned kSources[] = {32, 40, 48}, kRegisters = 64, kRounds = 160;

template <class T, class Bits>
Bits edge_of(std::mt19937_64& random) {
  using Limits = std::numeric_limits<T>;
  const T edges[] = {0,
                     0.5,
                     1,
                     2.5,
                     0x1p31,
                     0x1p32,
                     Limits::min(),
                     Limits::denorm_min(),
                     Limits::max(),
                     Limits::infinity(),
                     Limits::quiet_NaN()};
  const T edge = edges[random() % std::size(edges)];
  const Bits step = random() % 4 == 0 ? random() % 3 - 1 : 0;
  return std::bit_cast<Bits>(random() % 2 == 0 ? edge : -edge) + step;
}

/// Two registers' worth.
uint64_t value_of_kind(unsigned kind, std::mt19937_64& random) {
  const double ordinary =
      std::ldexp(static_cast<int32_t>(random()), -22 - static_cast<int>(random() % 12));
  const auto twice = [&](uint32_t bits) { return bits | uint64_t{bits ^ 0x80000000} << 32; };
  constexpr uint16_t kHalves[] = {0, 1, 0x3ff, 0x400, 0x3c01, 0x7bff, 0x7c00, 0x7c01, 0x7e00};
  const auto half_edge = [&]() -> uint32_t {
    return kHalves[random() % std::size(kHalves)] | (random() & 0x8000);
  };
  switch (kind) {
    case 0: return std::bit_cast<uint64_t>(ordinary / 3);
    case 1: return twice(std::bit_cast<uint32_t, float>(ordinary));
    case 2: return twice(Half(ordinary).bits | Half(1 / ordinary).bits << 16);
    case 3: return edge_of<double, uint64_t>(random);
    case 4: return twice(edge_of<float, uint32_t>(random));
    case 5: return twice(half_edge() << 16 | half_edge());
    case 6: return random() % 300 - 150;
    default: return random();
  }
}

/// Quick ways are for ordinary values in all active lanes, so rounds keep to one kind of value, and
/// many have few lanes.
struct Round {
  std::vector<Row> rows = std::vector<Row>(kRegisters);
  LaneMask exec;
  LaneMask vcc;

  Round(unsigned number, std::mt19937_64& random)
      : exec(number / 8 % 4 == 0 ? kAllLanes : lane_bit(random() % 32)),
        vcc(number % 3 == 0 ? random() : 0) {
    for (unsigned index = 0; index < kRegisters; index += 2) {
      // A second source may be an exponent or a count.
      const unsigned kind = index == kSources[1] && number / 32 == 1 ? 6 : number % 8;
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        const uint64_t value = value_of_kind(kind, random);
        rows[index][lane] = value;
        rows[index + 1][lane] = value >> 32;
      }
    }
  }
};

size_t digest_of(Rig& rig, const std::vector<Round>& rounds) {
  WaveState& wave = rig.wave;
  const unsigned rows = 16;
  size_t digest = 0;
  for (const Round& round : rounds) {
    std::ranges::copy(round.rows, wave.rows.begin());
    wave.set_pair(0, round.rows[kSources[0]][0] | uint64_t{round.rows[kSources[0] + 1][0]} << 32);
    wave.set_pair(kVcc, round.vcc);
    wave.set_exec(round.exec);
    wave.pc = Rig::kCode;
    rig.resume();
    digest = digest * 31 + wave.mask(0) + wave.mask(kVcc) + wave.exec();
    for (unsigned index = 0; index < rows; ++index) {
      const std::string_view bytes(reinterpret_cast<const char*>(&wave.vgpr(index)),
                                   4 * wave.lane_count);
      digest = digest * 31 + std::hash<std::string_view>()(bytes);
    }
  }
  return digest;
}

/// A line for each instruction, with a vector and with a scalar as its first source.
std::string digests() {
  std::mt19937_64 random(4);  // NOLINT(bugprone-random-generator-seed): must be repeatable.
  std::vector<Round> rounds;
  rounds.reserve(kRounds);
  for (unsigned number = 0; number < kRounds; ++number) rounds.emplace_back(number, random);

  std::string lines;
  std::set<std::pair<std::string_view, uint32_t>> seen;
  for (const Arch& arch : supported_archs()) {
    Rig rig(arch.name);
    const uint32_t vop3 = arch.is_rdna() ? 0xd4000000 : 0xd0000000;
    const uint32_t vop3p = arch.is_rdna() ? 0xcc004000 : 0xd3804000;
    const uint32_t endpgm = arch.is_rdna() ? 0xbfb00000 : 0xbf810000;
    for (uint32_t opcode = 0; opcode < 896 + 128; ++opcode) {
      for (const uint32_t first : {256 + kSources[0], 0U}) {
        std::array words = {opcode < 896 ? vop3 | opcode << 16 : vop3p | (opcode - 896) << 16,
                            first | (256 + kSources[1]) << 9 | (256 + kSources[2]) << 18, endpgm};
        const Operation* operation = decode(arch, words).operation;
        if (operation == nullptr || !seen.emplace(operation->name, first).second) continue;
        if (operation->has(ReadsMask)) words[1] = (words[1] & 0x3ffff) | kVcc << 18;
        if (opcode >= 896 && !operation->has(Matrix)) words[1] |= 3 << 27;  // op_sel_hi
        if (operation->has(Matrix)) words[0] &= ~0x4000U;
        rig.load(bytes_of(words));
        lines += strfmt("{} {} {:x}\n", operation->name, first, digest_of(rig, rounds));
      }
    }
  }
  return lines;
}

TEST(HighwayTargets, GiveTheSameBits) {
  if ((hwy::SupportedTargets() & HWY_AVX2) == 0) GTEST_SKIP() << "Only the baseline runs here.";
  // A process keeps the target that it starts with, so the baseline runs in a new one.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run_baseline = [] {
    hwy::DisableTargets(HWY_AVX2);
    std::cerr << digests();
    std::_Exit(0);
  };
  std::istringstream baseline;
  const auto keep = [&](const std::string& text) {
    baseline.str(text);
    return !text.empty();
  };
  ASSERT_EXIT(run_baseline(), testing::ExitedWithCode(0), testing::Truly(keep));

  std::istringstream best(digests());
  std::string differing;
  for (std::string ours, theirs; std::getline(best, ours);) {
    if (!std::getline(baseline, theirs) || ours != theirs) differing += ours + "\n";
  }
  EXPECT_EQ(differing, "");
}

}  // namespace
}  // namespace wavestep::vgpu
