#include <gtest/gtest.h>

#include "unit/isa/bench.h"

namespace wavestep::vgpu {
namespace {

using enum AddressSpace;
using enum StopReason;

class Watches : public testing::Test, public Bench {
 protected:
  static constexpr uint64_t kWorkgroup = 7, kWave = 8;

  /// v1 is 4n in lane n and v4 a permutation of that. v[2:3] is `flat` plus v1, and s[0:1] the
  /// data.
  RunResult run_with(std::vector<Watch> watches, const std::string& text, uint64_t flat = kData,
                     bool stops = true) {
    load(text);
    const auto start = [&] {
      reset_wave();
      wave.set_pair(0, kData);
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        wave.vgpr(1)[lane] = 4 * lane;
        wave.vgpr(2)[lane] = flat + uint64_t{4} * lane;
        wave.vgpr(3)[lane] = flat >> 32;
        wave.vgpr(4)[lane] = 8 * (lane ^ 5);
      }
    };
    // First without them, so that the steps have been cleared for the memory.
    start();
    interpreter.run(wave, lds, 1000);
    std::ranges::fill(lds, std::byte{});
    for (const uint64_t region : {kData, kPrivate}) std::fill_n(&dword(region), kRegionSize / 4, 0);
    start();
    const WatchSet set(watches);
    return interpreter.run(wave, lds, 1000, FirstBreakpoint::Stop,
                           {&set, kWorkgroup, kWave, stops});
  }

  /// Those that touch one byte, which is watched for reads and writes.
  LaneMask lanes_at(AddressSpace space, uint64_t address, const std::string& text,
                    uint64_t flat = kData) {
    const Watch watch{1,    space, {address, address + 1}, space == Local ? kWorkgroup : kWave, 3,
                      true, true};
    if (run_with({watch}, text, flat).reason != Watchpoint) return 0;
    EXPECT_EQ(wave.pc, kCode) << text;
    EXPECT_EQ(interpreter.watch_hits()[0].address, address) << text;
    EXPECT_EQ(dword(kData + 4) | dword(kPrivate + 4) | std::to_integer<unsigned>(lds[4]), 0)
        << text;
    return interpreter.watch_hits()[0].lanes;
  }

  Interpreter interpreter{*this, code, *this};
};

TEST_F(Watches, StopEveryKindOfAccessBeforeItHappens) {
  EXPECT_EQ(lanes_at(Global, kData + 43, "global_store_dword v[2:3], v0, off"), lane_bit(10));
  EXPECT_EQ(lanes_at(Global, kData + 43, "global_load_dwordx2 v[6:7], v1, s[0:1]"), 3 << 9);
  EXPECT_EQ(lanes_at(Global, kData + 43, "global_store_dword v4, v0, s[0:1]"), lane_bit(0));
  EXPECT_EQ(lanes_at(Global, kData + 44, "global_store_dword v4, v0, s[0:1]"), 0);
  EXPECT_EQ(lanes_at(Global, kData + 43, "flat_atomic_add v[2:3], v0"), lane_bit(10));
  EXPECT_EQ(lanes_at(Global, kData + 43, "flat_store_short v[2:3], v0"), 0);
  EXPECT_EQ(lanes_at(Global, kData + 15, "s_load_dwordx4 s[4:7], s[0:1], 0"), kAllLanes);
  EXPECT_EQ(lanes_at(Global, kData + 16, "s_load_dwordx4 s[4:7], s[0:1], 0"), 0);
  EXPECT_EQ(lanes_at(Local, 8, "ds_write_b32 v1, v0"), lane_bit(2));
  EXPECT_EQ(lanes_at(Local, 8, "flat_store_dword v[2:3], v0", kLocalAperture.begin), lane_bit(2));
  EXPECT_EQ(lanes_at(Local, 260, "ds_write2st64_b32 v1, v0, v0 offset1:1"), lane_bit(1));
  EXPECT_EQ(lanes_at(PrivateLane, 2, "buffer_store_dword v0, off, s[96:99], 0"), lane_bit(3));
  EXPECT_EQ(lanes_at(PrivateLane, 4, "buffer_store_dword v0, off, s[96:99], 0"), 0);
  EXPECT_EQ(lanes_at(PrivateLane, 9, "scratch_load_dword v0, off, s9 offset:8"), lane_bit(3));
}

TEST_F(Watches, HeedTheirDirectionAndTheirOwner) {
  const std::string both = "global_load_dword v5, v1, s[0:1] | global_store_dword v1, v0, s[0:1]";
  EXPECT_EQ(run_with({{.range = {kData, kData + 8}, .writes = true}}, both).executed, 1);
  EXPECT_TRUE(interpreter.watch_hits()[0].written && !interpreter.watch_hits()[0].read);
  EXPECT_EQ(run_with({{.range = {kData, kData + 8}, .reads = true}}, both).executed, 0);
  EXPECT_EQ(
      run_with({{1, Local, {0, 8}, kWorkgroup + 1, 0, true, true}}, "ds_write_b32 v1, v0").reason,
      Ended);
}

TEST_F(Watches, AreAllReportedEvenWhenOneCoversOthers) {
  std::vector<Watch> watches = {{.id = 1000, .range = {0, kData + 1}, .writes = true}};
  for (uint64_t i = 0; i < 500; ++i) {
    watches.push_back(
        {.id = i, .range = AddressRange{0, 2} + (kData - 400 + 8 * i), .writes = true});
  }
  EXPECT_EQ(run_with(watches, "global_store_dword v1, v0, s[0:1]").reason, Watchpoint);
  EXPECT_EQ(interpreter.watch_hits().size(), 33);
}

TEST_F(Watches, GiveWayToAFaultAndCanBeOnlyNoted) {
  const Watch watch{.range = {kData, kData + kRegionSize}, .writes = true};
  const std::string store = "global_store_dword v[2:3], v0, off";
  EXPECT_EQ(run_with({watch}, store, kData + kRegionSize - 8).reason, MemoryFault);
  EXPECT_EQ(run_with({watch}, store, kData, false).reason, Ended);
  EXPECT_EQ(interpreter.watch_hits()[0].lanes, kAllLanes);
  EXPECT_EQ(dword(kData + 4), 1);
}

}  // namespace
}  // namespace wavestep::vgpu
