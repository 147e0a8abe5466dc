// What sets gfx942 and gfx1100 apart, and the rarer ways of reaching memory.

#include <gtest/gtest.h>

#include <bit>

#include "support/format.h"
#include "unit/isa/bench.h"

namespace wavestep::vgpu {
namespace {

using enum StopReason;

/// Runs `text` in a fresh wave, and compares v1 in each lane.
template <class Expected>
void expect_lanes(Bench& bench, const std::string& text, Expected expected) {
  bench.reset_wave();
  ASSERT_EQ(bench.run(text).reason, Ended) << text;
  for (unsigned lane = 0; lane < bench.wave.lane_count; ++lane) {
    ASSERT_EQ(bench.wave.vgpr(1)[lane], static_cast<uint32_t>(expected(lane)))
        << text << ", lane " << lane;
  }
}

void expect_all(Bench& bench, const std::string& text, uint32_t expected) {
  expect_lanes(bench, text, [=](unsigned) { return expected; });
}

TEST(Wave32, ALaneMaskTakesOneRegister) {
  Bench bench("gfx1100", 32);
  bench.run(
      "s_mov_b32 s5, 77 | s_mov_b32 s7, 77 | s_mov_b32 vcc_hi, 77 | s_mov_b32 exec_hi, -1 | "
      "v_cmp_gt_u32 s4, 3, v0 | v_add_co_u32 v1, s6, -2, v0 | v_cmp_gt_u32 vcc_lo, 0, v0 | "
      "v_cmpx_gt_u32 8, v0 | s_and_saveexec_b32 s8, s4 | s_cbranch_vccnz 1 | s_mov_b32 s105, 5");
  const auto& s = bench.wave.scalars;
  EXPECT_EQ(std::vector(&s[4], &s[9]), (std::vector<uint32_t>{7, 77, ~3U, 77, 0xff}));
  EXPECT_EQ(bench.wave.pair(kVcc), uint64_t{77} << 32);
  EXPECT_EQ(bench.wave.exec(), 7);
  EXPECT_EQ(bench.wave.read_register(amdgpu::sgpr(105)), to_bytes(uint32_t{5}));
  EXPECT_EQ(bench.wave.read_register(amdgpu::kExec32), to_bytes(uint32_t{7}));
  EXPECT_EQ(bench.wave.read_register(amdgpu::kExec64), std::nullopt);
  EXPECT_EQ(bench.wave.read_register(amdgpu::vgpr(0, 32)).value().size(), 128);
}

TEST(Wave32, NullReadsAsZeroAndIsNotM0) {
  Bench bench("gfx1100", 32);
  expect_all(bench, "s_mov_b32 m0, 3 | s_mov_b64 null, 9 | v_add_nc_u32 v1, m0, null", 3);
}

TEST(Wave32, BothHalvesOfADualIssueReadBeforeEitherWrites) {
  Bench bench("gfx1100", 32);
  // The second time in an unusual MODE.
  for (const std::string start : {"", "s_denorm_mode 0 | "}) {
    const std::string given = start + "v_mov_b32 v1, 1.0 | v_mov_b32 v2, 2.0 | ";
    for (const auto& [text, first, second] : {
             std::tuple{"v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1", 2.0F, 1.0F},
             {"v_dual_mov_b32 v1, 4.0 :: v_dual_add_f32 v2, v1, v1", 4.0F, 2.0F},
             {"v_dual_add_f32 v1, v2, v2 :: v_dual_mov_b32 v2, 0.5", 4.0F, 0.5F},
             {"v_dual_fmaak_f32 v1, v2, v2, 3.0 :: v_dual_fmac_f32 v2, 3.0, v1", 7.0F, 5.0F},
         }) {
      expect_all(bench, given + text, std::bit_cast<uint32_t>(first));
      EXPECT_EQ(std::bit_cast<float>(bench.wave.vgpr(2)[31]), second) << text;
    }
  }
  EXPECT_EQ(Bench("gfx1100", 64).run(".long 0xca100102, 0x01020101").reason, IllegalInstruction);
}

TEST(Rdna, AShortResultFillsHalfOfItsRegister) {
  Bench bench("gfx1100", 32);
  const std::string given = "v_mov_b32 v1, 0x11112222 | v_mov_b32 v2, 0x40003c00 | ";
  for (const auto& [text, expected] : {
           std::pair{"v_add_f16_e32 v1.l, v2.l, v2.h", 0x11114200U},
           {"v_add_f16_e64 v1.h, v2.h, v2.h", 0x44002222},
           {"v_mov_b32 v1, v2 | v_fmac_f16_e32 v1.h, v2.h, v2.h", 0x46003c00},
           {"v_fmamk_f16 v1.l, v2.l, 0x4000, v2.h", 0x11114400},
           {"v_mov_b16 v1.h, v2.l", 0x3c002222},
           {"v_swap_b16 v1.l, v1.h", 0x22221111},
           {"v_add_nc_u16 v1.l, v1.h, 0x1234", 0x11112345},
           {"v_lshlrev_b16 v1.h, 1, v1.l", 0x44442222},
           {"v_cndmask_b16 v1.l, v2.h, v2.l, s0", 0x11114000},
           {"v_cvt_f32_f16_e32 v1, v2.h", 0x40000000},
           {"v_cmp_lt_f16_e32 vcc_lo, v2.l, v2.h | v_mov_b32 v1, vcc_lo", 0xffffffff},
           {"v_maxmin_i32 v1, -5, 9, 7", 7},
       }) {
    expect_all(bench, given + text, expected);
  }
}

TEST(Rdna, LanesTradeValues) {
  for (const unsigned lanes : {32, 64}) {
    Bench bench("gfx1100", lanes);
    expect_lanes(bench, "v_mov_b32 v1, v0 dpp8:[7,6,5,4,3,2,1,0]", [](auto n) { return n ^ 7; });
    expect_lanes(bench, "v_add3_u32 v1, v0, v0, 1 row_xmask:5",
                 [](auto n) { return (n ^ 5) + n + 1; });
    expect_lanes(bench, "s_mov_b32 s0, 0x76543210 | v_permlanex16_b32 v1, v0, s0, 0",
                 [](auto n) { return ((n & 8) != 0 ? n & ~15 : n) ^ 16; });
    expect_lanes(bench, "v_mov_b32 v1, v0 | v_permlane64_b32 v1, v0",
                 [&](auto n) { return n ^ (lanes - 32); });
    expect_lanes(bench, "v_mov_b32 v2, 4 * 35 | ds_bpermute_b32 v1, v2, v0",
                 [](auto n) { return (n & 32) + 3; });
    expect_lanes(bench, "ds_swizzle_b32 v1, v0 offset:swizzle(ROTATE,0,1)",
                 [](auto n) { return (n & 32) + (n + 1) % 32; });
    expect_all(bench, "v_readlane_b32 s0, v0, 35 | v_mov_b32 v1, s0", 35 % lanes);

    // Even lanes are on, and read odd ones.
    const std::string even = "v_mov_b32 v1, 99 | v_and_b32 v2, 1, v0 | v_cmpx_eq_u32 0, v2 | ";
    const auto neighbour = [](auto n) { return n % 2 == 0 ? n + 1 : 99; };
    expect_all(bench, even + "v_mov_b32 v1, v0 row_xmask:1", 99);
    expect_lanes(bench, even + "v_mov_b32 v1, v0 row_xmask:1 fi:1", neighbour);
    expect_all(bench, even + "v_permlane16_b32 v1, v0, -1, -1", 99);
    expect_lanes(bench, even + "v_permlane16_b32 v1, v0, -1, -1 op_sel:[1,0]",
                 [](auto n) { return n % 2 == 0 ? n | 15 : 99; });
    expect_lanes(bench, "v_mov_b32 v1, 0 | v_cmpx_gt_u32 v0, v0 row_xmask:1 | v_mov_b32 v1, 1",
                 [](auto n) { return 1 - n % 2; });
  }
}

TEST(Rdna, M0PicksRegisters) {
  Bench bench("gfx1100", 32);
  expect_all(bench, "v_mov_b32 v7, 8 | s_mov_b32 m0, 5 | v_movrels_b32 v1, v2", 8);
  expect_all(bench, "s_mov_b32 m0, 1 | v_movreld_b32 v0, 9", 9);
  expect_lanes(bench, "s_mov_b32 m0, -1 | v_movrels_b32 v1, v2 | v_movreld_b32 v2, 9",
               [](auto n) { return n; });
  expect_all(bench, "v_mov_b32 v4, 6 | s_mov_b32 m0, 0x10002 | v_swaprel_b32 v0, v2", 6);
}

TEST(ArchitectedScratch, AddsBothRegistersAndInterleavesByTheWavesSize) {
  for (const auto& [arch, lanes, store] :
       {std::tuple{"gfx942", 64U, "scratch_store_dword"}, {"gfx1100", 32, "scratch_store_b32"}}) {
    Bench bench(arch, lanes);
    bench.run("s_mov_b32 s0, 8 | v_mov_b32 v1, 4 | " + std::string(store) +
              " v1, v0, s0 offset:-4 | " + store + " off, v0, off offset:16");
    EXPECT_EQ(bench.dword(Bench::kPrivate + 8 * lanes + 4 * 5), 5) << arch;
    EXPECT_EQ(bench.dword(Bench::kPrivate + 16 * lanes + 4 * 7), 7) << arch;
  }
}

/// s[0:3] describes a buffer at `kData`, whose dwords count from 100.
std::string buffer(Bench& bench, uint32_t stride_word, uint32_t records, uint32_t last_word) {
  for (unsigned index = 0; index < 1024; ++index)
    bench.dword(Bench::kData + 4 * index) = 100 + index;
  std::string text = "v_lshlrev_b32 v2, 2, v0 | ";
  for (unsigned index = 0;
       const uint32_t word : {uint32_t{Bench::kData}, stride_word << 16, records, last_word}) {
    text += "s_mov_b32 s" + std::to_string(index++) + ", " + std::to_string(word) + " | ";
  }
  return text;
}

TEST(Buffers, RdnaChecksTheRangeAsTheDescriptorSays) {
  Bench bench("gfx1100", 32);
  const std::string raw = "buffer_load_b32 v1, v2, s[0:3], 4 offen",
                    indexed = "buffer_load_b32 v1, v0, s[0:3], 0 idxen offset:8";
  expect_lanes(bench, buffer(bench, 0, 18, 0x31004000) + raw,
               [](auto n) { return n < 3 ? 101 + n : 0; });
  expect_lanes(bench, buffer(bench, 0, 18, 0x21004000) + raw, [](auto n) { return 101 + n; });
  expect_lanes(bench, buffer(bench, 8, 3, 0x11004000) + indexed,
               [](auto n) { return n < 3 ? 102 + 2 * n : 0; });
  expect_all(bench, buffer(bench, 8, 3, 0x01004000) + indexed, 0);
}

TEST(Buffers, SwizzlingInterleavesGroupsOfRecords) {
  Bench bench("gfx90a", 64);
  expect_lanes(bench,
               buffer(bench, 0x8000 | 12, 64, 0x20000) +
                   "buffer_load_dword v1, v0, s[0:3], 0 idxen offset:4",
               [](auto n) { return 100 + n / 8 * 24 + 8 + n % 8; });
}

TEST(Buffers, FormatsConvertEachChannel) {
  for (const auto& [format, value, packed, back] : {
           std::tuple{"8_8_8_8,UNORM", 0.2F, 0x33333333U, 0.2F},
           {"16_16,SNORM", -3.0F, 0x80018001, -1.0F},
           {"16_16,FLOAT", 1.5F, 0x3e003e00, 1.5F},
           {"2_10_10_10,USCALED", 5.0F, 0xc0501405, 5.0F},
           {"10_11_11,FLOAT", 1.0F, 0x781e03c0, 1.0F},
           {"32,FLOAT", 2.0F, 0x40000000, 0.0F},
       }) {
    const std::string_view both = format;
    const std::string layout(both.substr(0, both.find(','))),
        number(both.substr(layout.size() + 1));
    for (const bool is_rdna : {false, true}) {
      Bench bench(is_rdna ? "gfx1100" : "gfx90a", 64);
      const std::string operands =
          is_rdna ? strfmt(", v2, s[0:3], 0 format:[BUF_FMT_{}_{}] offen", layout, number)
                  : strfmt(", v2, s[0:3], 0 format:[BUF_DATA_FORMAT_{},BUF_NUM_FORMAT_{}] offen",
                           layout, number);
      std::string text = buffer(bench, 0, 256, 0x30020000);
      for (const char* name : {"v4", "v5", "v6", "v7"})
        text += "v_mov_b32 " + std::string(name) + ", " + std::to_string(value) + " | ";
      text += "tbuffer_store_format_xyzw v[4:7]" + operands + " | tbuffer_load_format_xy v[0:1]";
      expect_all(bench, text + operands, std::bit_cast<uint32_t>(back));
      EXPECT_EQ(bench.dword(Bench::kData + 40), packed) << format;
    }
  }
  // Unsigned bytes, selected as 1 and the first channel.
  Bench bench("gfx1100", 32);
  expect_lanes(bench,
               buffer(bench, 0, 8, 0x30000000 | 46 << 12 | 4 << 3 | 1) +
                   "buffer_load_d16_format_xy v1, v2, s[0:3], 0 offen",
               [](auto n) { return (n < 2 ? 100 + n : 0) << 16 | 1; });
}

TEST(Memory, LoadsCanGoStraightToLds) {
  for (const auto& [arch, load] :
       {std::pair{"gfx90a", "buffer_load_dword v2, s[0:3], 0 offen offset:4 lds"},
        {"gfx942", "global_load_lds_dword v2, s[0:1] offset:4"}}) {
    Bench bench(arch, 64);
    expect_lanes(bench,
                 buffer(bench, 0, 1024, 0x20000) + "s_mov_b32 m0, 64 | " + load +
                     " | ds_read_b32 v1, v2 offset:68",
                 [](auto n) { return 101 + n; });
  }
}

TEST(Memory, ScalarUpdatesStayInsideTheirBuffer) {
  Bench bench("gfx942", 64);
  bench.run(buffer(bench, 0, 8, 0) +
            "s_mov_b64 s[4:5], 7 | s_buffer_store_dwordx2 s[4:5], s[0:3], 4 | "
            "s_buffer_atomic_add s4, s[0:3], 0 glc");
  EXPECT_EQ(bench.dword(Bench::kData), 107);
  EXPECT_EQ(bench.dword(Bench::kData + 4), 7);
  EXPECT_EQ(bench.dword(Bench::kData + 8), 102);
  EXPECT_EQ(bench.wave.scalars[4], 100);
}

TEST(Branches, AForkRunsBothPathsBeforeItsJoin) {
  Bench bench("gfx90a", 64);
  expect_lanes(bench,
               "v_cmp_gt_u32 vcc, 5, v0 | s_cbranch_i_fork vcc, taken | v_mov_b32 v1, 1 | "
               "s_branch end | taken: | v_mov_b32 v1, 2 | end: | s_cbranch_join s9",
               [](auto n) { return n < 5 ? 2 : 1; });
}

TEST(Branches, ReloadsAtAJoinReachTheLanesThatComeBack) {
  Bench bench("gfx1100", 32);
  const std::string start =
      "scratch_store_b32 off, v0, off offset:8 | v_mov_b32 v1, 99 | v_writelane_b32 v9, exec_lo, 0 "
      "| v_cmpx_gt_u32 4, v0 | s_cbranch_execz join | ";
  const std::string reload = "s_add_i32 s0, s33, 8 | scratch_load_b32 v1, off, s0 | ",
                    restore = "v_readlane_b32 s0, v9, 0 | s_or_b32 exec_lo, exec_lo, s0";
  expect_lanes(bench, start + "join: | " + reload + restore, [](auto n) { return n; });
  EXPECT_EQ(bench.wave.scalars[0], 0xffffffff);
  const std::string restore_from_memory =
      "s_mov_b32 s2, exec_lo | s_mov_b32 exec_lo, 1 | scratch_store_b32 off, v3, off offset:16 | "
      "scratch_load_b32 v3, off, off offset:12 | v_readlane_b32 s0, v3, 0 | "
      "scratch_load_b32 v3, off, off offset:16 | s_mov_b32 exec_lo, s2 | "
      "s_or_b32 exec_lo, exec_lo, s0";
  expect_lanes(bench,
               "v_mov_b32 v3, -1 | scratch_store_b32 off, v3, off offset:12 | " + start +
                   "join: | " + reload + restore_from_memory,
               [](auto n) { return n; });
  expect_lanes(bench,
               "scratch_store_b32 off, v0, off offset:8 | v_mov_b32 v1, 99 | "
               "v_writelane_b32 v9, exec_lo, 0 | waterfall: | s_mov_b32 exec_lo, 0 | "
               "s_cbranch_execnz waterfall | " +
                   reload + "v_readlane_b32 s0, v9, 0 | s_mov_b32 exec_lo, s0",
               [](auto n) { return n; });
  // The same instructions, where the load belongs to the branch.
  expect_lanes(bench, start + reload + "join: | " + restore, [](auto n) { return n < 4 ? n : 99; });
}

}  // namespace
}  // namespace wavestep::vgpu
