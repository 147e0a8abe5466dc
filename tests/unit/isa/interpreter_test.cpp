#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>
#include <set>
#include <thread>

#include "support/error.h"
#include "unit/isa/bench.h"
#include "unit/isa/scramble.h"

namespace wavestep::vgpu {
namespace {

using enum StopReason;

/// CTest runs the whole suite a second time, as if the processor had no AVX2.
const bool kBaselineOnly = [] {
  const bool wanted = std::getenv("WAVESTEP_TEST_BASELINE") != nullptr;
  if (wanted) hwy::DisableTargets(HWY_AVX2);
  return wanted;
}();

class Wave : public testing::Test, public Bench {
 protected:
  /// Puts an address in v[2:3].
  void point(uint64_t first, int64_t stride) {
    for (unsigned lane = 0; lane < kLanes; ++lane) point_lane(lane, first + stride * lane);
  }
  void point_lane(unsigned lane, uint64_t address) {
    wave.vgpr(2)[lane] = address;
    wave.vgpr(3)[lane] = address >> 32;
  }
};

TEST_F(Wave, AnyBudgetGivesTheSameRunAcrossPages) {
  load(
      "s_mov_b32 s1, 3 | again: | .rept 300 | s_add_u32 s0, s0, 1000 | .endr | s_sub_u32 s1, s1, 1 "
      "| s_cmp_lg_u32 s1, 0 | s_cbranch_scc1 again");
  for (const uint64_t budget : {1, 2, 7, 128, 129, 10000}) {
    reset_wave();
    uint64_t total = 0;
    RunResult result;
    while ((result = resume(budget)).reason == BudgetSpent) {
      ASSERT_LE(budget - result.executed, budget > 128 ? 127 : 0);
      total += result.executed;
    }
    EXPECT_EQ(result.reason, Ended);
    EXPECT_EQ(total + result.executed, 1 + 3 * 303 + 1);
    EXPECT_EQ(wave.scalars[0], 900000);
  }
}

TEST_F(Wave, StopsLeaveThePcWhereTheySay) {
  EXPECT_EQ(run("s_barrier | s_sleep 1 | s_trap 2").reason, Barrier);
  EXPECT_EQ(resume().reason, Yield);
  const RunResult trap = resume();
  EXPECT_EQ(trap.reason, Trap);
  EXPECT_EQ(trap.trap_id, 2);
  EXPECT_EQ(trap.executed, 0);
  EXPECT_EQ(wave.pc, kCode + 8);

  EXPECT_EQ(run("s_nop 0 | image_load v0, v0, s[0:7]").reason, UnimplementedInstruction);
  EXPECT_EQ(wave.pc, kCode + 4);
  EXPECT_EQ(run(".long 0xffffffff").reason, IllegalInstruction);
  EXPECT_EQ(run("v_mov_b32 v64, 0").reason, IllegalInstruction);
  EXPECT_EQ(run("s_mov_b64 s[0:1], 64 | s_setpc_b64 s[0:1]").fault.address, 64);
  EXPECT_EQ(wave.pc, 64);
}

TEST_F(Wave, BreakpointsPrecedeCodeAndSurviveItsChange) {
  code.insert_breakpoint(kCode + 4);
  EXPECT_EQ(run("s_nop 0 | again: | v_add_u32 v1, 1, v1 | s_branch again").reason, Breakpoint);
  EXPECT_EQ(resume().executed, 0);
  EXPECT_EQ(resume(100, FirstBreakpoint::Ignore).executed, 2);
  EXPECT_EQ(wave.vgpr(1)[0], 1);
  wave.set_exec(0);
  EXPECT_EQ(resume(100).reason, BudgetSpent);
  wave.set_exec(1);
  EXPECT_EQ(run("s_nop 0 | s_nop 0").reason, Breakpoint);
  code.remove_breakpoint(kCode + 4);
  EXPECT_EQ(resume().reason, Ended);
}

TEST_F(Wave, ABreakpointReachesAWaveThatRunsOldCode) {
  load(
      "s_mov_b32 s0, 0x20000 | v_mov_b32 v1, 1 | s_nop 0 | again: | global_store_dword v4, v1, "
      "s[0:1] | s_branch again");
  RunResult result;
  std::thread runner([&] { result = resume(UINT64_MAX); });
  while (std::atomic_ref(dword(kData)).load() == 0) std::this_thread::yield();
  code.invalidate();
  code.insert_breakpoint(kCode + 16);
  runner.join();
  EXPECT_EQ(result.reason, Breakpoint);
}

TEST_F(Wave, CallsAreRecordedUntilTheyReturn) {
  run("s_mov_b32 s32, 7 | s_call_b64 s[30:31], callee | s_endpgm | callee: | s_barrier | "
      "s_setpc_b64 s[30:31]");
  ASSERT_EQ(wave.calls.size(), 1);
  EXPECT_EQ(wave.calls[0].return_address, kCode + 8);
  EXPECT_EQ(wave.calls[0].stack_pointer, 7);
  EXPECT_EQ(resume().reason, Ended);
  EXPECT_TRUE(wave.calls.empty());

  run("again: | s_call_b64 s[30:31], again");
  EXPECT_EQ(wave.calls.size(), kMaxCalls);
}

TEST_F(Wave, ClocksAndInterruptsGoThroughTheGate) {
  run("s_memtime s[0:1] | s_memrealtime s[2:3] | s_mov_b32 m0, 5 | s_sendmsg "
      "sendmsg(MSG_INTERRUPT)");
  EXPECT_EQ(wave.pair(0), 111);
  EXPECT_EQ(wave.pair(2), 222);
  EXPECT_EQ(interrupts, std::vector<uint32_t>{5});
}

TEST_F(Wave, AGlobalBarrierHoldsWavesUntilTheLastComes) {
  run("v_mov_b32 v2, 1 | ds_gws_init v2 gds");
  load("again: | ds_gws_barrier v2 gds | s_add_u32 s0, s0, 1 | s_branch again");
  wave.pc = kCode;
  WaveState other = wave;
  for (unsigned round = 0; round < 3; ++round) {
    for (int attempt = 0; attempt < 2; ++attempt) EXPECT_EQ(resume().reason, Yield);
    EXPECT_EQ(wave.pc, kCode);
    EXPECT_EQ(wave.scalars[0], round);
    std::swap(wave, other);
  }
}

TEST_F(Wave, AGlobalSemaphoreAdmitsAsManyAsItWasGiven) {
  EXPECT_EQ(run("v_mov_b32 v2, 2 | ds_gws_sema_br v2 offset:3 gds | ds_gws_sema_v offset:3 gds | "
                "s_mov_b32 m0, 0x30000 | again: | ds_gws_sema_p gds | s_add_u32 s0, s0, 1 | "
                "s_branch again")
                .reason,
            Yield);
  EXPECT_EQ(wave.scalars[0], 3);
  wave_sync().release_all({0, 3});
  resume();
  EXPECT_EQ(wave.scalars[0], 4);
}

TEST_F(Wave, RegistersGoByDwarfNumber) {
  wave.write_register(amdgpu::sgpr(70), bytes_of(uint32_t{9}));
  EXPECT_EQ(wave.scalars[70], 9);
  EXPECT_EQ(wave.read_register(amdgpu::vgpr(0, kLanes)), to_bytes(wave.vgpr(0)));
  EXPECT_EQ(wave.read_register(amdgpu::vgpr(64, kLanes)), std::nullopt);
  EXPECT_THROW(wave.write_register(amdgpu::kPc, bytes_of(uint32_t{0})), Error);
}

TEST_F(Wave, FlatAccessesAgreeWhateverThePattern) {
  for (const uint64_t base :
       {kData + 2048, kIndirect + 2048, kSeam - 102, kLocalAperture.begin + 4096}) {
    for (const int64_t stride : {4, -4, 8, 12, 17, -32}) {
      for (const LaneMask exec : {kAllLanes, LaneMask{0x00ffff0000ff00f4}}) {
        SCOPED_TRACE(strfmt("{:#x} {} {:#x}", base, stride, exec));
        lds.resize(8192);
        point(base, stride);
        wave.set_exec(exec);
        wave.vgpr(6).fill(99);
        const bool wide = std::abs(stride) >= 8;
        run(wide ? "v_not_b32 v1, v0 | flat_store_dwordx2 v[2:3], v[0:1] offset:4 | "
                   "flat_load_dword v6, v[2:3] offset:8 | flat_load_dwordx2 v[2:3], v[2:3] offset:4"
                 : "v_not_b32 v1, v0 | flat_store_dword v[2:3], v1 | flat_load_dword v6, v[2:3] | "
                   "flat_store_dword v[2:3], v0 | flat_load_dword v2, v[2:3]");
        for (unsigned lane = 0; lane < kLanes; ++lane) {
          ASSERT_EQ(wave.vgpr(6)[lane], has_lane(exec, lane) ? ~lane : 99);
          ASSERT_TRUE(!has_lane(exec, lane) || wave.vgpr(2)[lane] == lane);
        }
      }
    }
  }
}

TEST_F(Wave, OneFlatAccessMayReachEverySpace) {
  point(kData, 4);
  point_lane(1, kLocalAperture.begin + 8);
  point_lane(2, kPrivateAperture.begin + 8);
  EXPECT_EQ(run("flat_store_dword v[2:3], v0").reason, Ended);
  EXPECT_EQ(lds[8], std::byte{1});
  EXPECT_EQ(dword(kPrivate + swizzle_private(8, 2, kLanes)), 2);
  EXPECT_EQ(dword(kData + 12), 3);
}

TEST_F(Wave, NarrowLoadsExtendOrKeepTheRest) {
  dword(kData) = 0x8180;
  point(kData, 0);
  run("global_load_sbyte v4, v[2:3], off | v_mov_b32 v5, 7 | global_load_sbyte_d16_hi v5, v[2:3], "
      "off offset:1 | global_store_short_d16_hi v[2:3], v5, off offset:4");
  EXPECT_EQ(wave.vgpr(4)[9], 0xffffff80);
  EXPECT_EQ(wave.vgpr(5)[9], 0xff810007);
  EXPECT_EQ(dword(kData + 4), 0xff81);
}

TEST_F(Wave, PrivateMemoryIsTheSameByEveryRoute) {
  point(kPrivateAperture.begin + 12, 0);
  run("v_not_b32 v1, v0 | s_movk_i32 s32, 0x200 | buffer_store_dwordx2 v[0:1], off, s[96:99], s32 "
      "offset:4 | flat_load_dwordx2 v[4:5], v[2:3] | v_and_b32 v6, 4, v0 | scratch_load_dword v6, "
      "v6, off offset:12 | flat_load_dword v7, v[2:3] offset:2");
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    ASSERT_EQ(dword(kPrivate + 3 * 256 + 4 * lane), lane);
    ASSERT_EQ(wave.vgpr(5)[lane], ~lane);
    ASSERT_EQ(wave.vgpr(6)[lane], (lane & 4) != 0 ? ~lane : lane);
    ASSERT_EQ(wave.vgpr(7)[lane], ~lane << 16);
  }
}

TEST_F(Wave, AFaultNamesItsLanesAndChangesNothing) {
  const uint64_t end = kData + kRegionSize;
  point(end - 248, 4);
  RunResult result = run("s_nop 0 | global_store_dword v[2:3], v0, off");
  EXPECT_EQ(result.reason, MemoryFault);
  EXPECT_EQ(result.fault.address, end);
  EXPECT_EQ(result.fault.lanes, LaneMask{3} << 62);
  EXPECT_TRUE(result.fault.write);
  EXPECT_EQ(wave.pc, kCode + 4);
  EXPECT_EQ(dword(end - 4), 0);

  point(kReadOnly, 4);
  EXPECT_TRUE(run("global_atomic_add v[2:3], v0, off").fault.read_only);
  point(kData + 2, 4);
  EXPECT_EQ(run("global_atomic_add v[2:3], v0, off").reason, MemoryFault);
  point(uint64_t{5} << 48, 4);
  EXPECT_EQ(run("flat_load_dword v1, v[2:3]").reason, ApertureViolation);
  EXPECT_EQ(run("s_load_dword s0, s[0:1], 16").fault.address, 16);

  result = run("v_lshlrev_b32 v1, 2, v0 | buffer_store_dword v0, v1, s[96:99], 0 offen");
  EXPECT_TRUE(result.fault.private_overrun);
  EXPECT_EQ(result.fault.lanes, ~first_lanes(kPrivateBytesPerLane / 4));
}

TEST_F(Wave, LdsAndBuffersReadZeroPastTheirEnd) {
  run("v_lshlrev_b32 v1, 2, v0 | ds_write_b32 v1, v0 offset:1000 | ds_read2_b32 v[4:5], v1 "
      "offset0:250 offset1:251");
  EXPECT_EQ(wave.vgpr(4)[5], 5);
  EXPECT_EQ(wave.vgpr(5)[4], 5);
  EXPECT_EQ(wave.vgpr(5)[5], 0);

  wave.set_pair(0, kData);
  wave.scalars[2] = 12;
  dword(kData + 8) = dword(kData + 12) = 7;
  EXPECT_EQ(run("buffer_load_dwordx2 v[4:5], v1, s[0:3], 0 offen | s_buffer_load_dwordx4 s[4:7], "
                "s[0:3], 0")
                .reason,
            Ended);
  EXPECT_EQ(wave.vgpr(5)[1], 7);
  EXPECT_EQ(wave.vgpr(4)[2], 7);
  EXPECT_EQ(wave.vgpr(5)[2], 0);
  EXPECT_EQ(wave.vgpr(4)[3], 0);
  EXPECT_EQ(wave.pair(6), 7);
}

TEST_F(Wave, AtomicsTakeLanesInOrder) {
  point(kIndirect, 0);
  run("v_add_u32 v4, 1, v0 | v_mov_b32 v5, v0 | global_atomic_cmpswap v6, v[2:3], v[4:5], off glc "
      "| ds_cmpst_rtn_b32 v7, v10, v5, v4 | v_mov_b32 v1, 9 | ds_inc_rtn_u32 v8, v10, v1 offset:4");
  EXPECT_EQ(dword(kIndirect), 64);
  EXPECT_EQ(wave.vgpr(6), wave.vgpr(0));
  EXPECT_EQ(wave.vgpr(7), wave.vgpr(0));
  EXPECT_EQ(wave.vgpr(8)[23], 3);
}

TEST_F(Wave, AtomicsHoldAgainstOtherThreads) {
  point(kData, 0);
  load("v_mov_b32 v1, 1 | again: | global_atomic_add v[2:3], v1, off | s_branch again");
  std::thread other([&] {
    for (int i = 0; i < 200000; ++i) ++std::atomic_ref(dword(kData));
  });
  const uint64_t rounds = resume(1 + 2 * 20000).executed / 2;
  other.join();
  EXPECT_EQ(dword(kData), 200000 + rounds * kLanes);
}

TEST(RandomBits, HarmNothingAndFailWithoutEffect) {
  for (const auto& [target, lanes] : kKindsOfWave) {
    std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): must be repeatable.
    Rig rig(target, lanes);
    WaveState& wave = rig.wave;
    std::set<StopReason> reasons;
    for (int round = 0; round < 40; ++round) {
      std::array<uint64_t, 512> words;
      for (uint64_t& word : words) word = random() | (random() % 2 == 0 ? 0xc0000000 : 0);
      rig.load(bytes_of(words));
      scramble_registers(rig, random);
      for (size_t i = 0; i < words.size(); ++i) {
        wave.pc = Rig::kCode + 8 * i;
        scramble_controls(wave, random);
        const auto scalars = wave.scalars;
        const RunResult result = rig.resume(1);
        reasons.insert(result.reason);
        ASSERT_TRUE(result.executed == 1 ||
                    (wave.pc == Rig::kCode + 8 * i && wave.scalars == scalars))
            << target << " " << std::hex << words[i];
      }
    }
    for (const StopReason reason : {BudgetSpent, MemoryFault, IllegalInstruction}) {
      EXPECT_TRUE(reasons.contains(reason)) << target;
    }
  }
}

}  // namespace
}  // namespace wavestep::vgpu
