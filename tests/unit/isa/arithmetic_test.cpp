#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "unit/isa/bench.h"
#include "vgpu/isa/ops/floats.h"

namespace wavestep::vgpu {
namespace {

constexpr uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }
constexpr uint64_t bits(double value) { return std::bit_cast<uint64_t>(value); }

struct ScalarCase {
  const char* text;  ///< Reads s[2:3] and s[4:5], and writes s[0:1].
  uint64_t a;
  uint64_t b;
  uint64_t result;
  bool scc;
};

TEST(Arithmetic, ScalarResultsAndScc) {
  const ScalarCase cases[] = {
      {"s_add_u32 s0, s2, s4 | s_addc_u32 s1, s3, s5", 0xffffffff, 1, 0x100000000, false},
      {"s_sub_u32 s0, s2, s4 | s_subb_u32 s1, s3, s5", 0, 1, ~0ULL, true},
      {"s_add_i32 s0, s2, s4", 0x7fffffff, 1, 0x80000000, true},
      {"s_add_i32 s0, s2, s4", 0xffffffff, 1, 0, false},
      {"s_lshl2_add_u32 s0, s2, s4", 0x40000001, 1, 5, true},
      {"s_min_i32 s0, s2, s4", 0xffffffff, 1, 0xffffffff, true},
      {"s_min_u32 s0, s2, s4", 0xffffffff, 1, 1, false},
      {"s_mul_hi_i32 s0, s2, s4", 0xfffffffe, 3, 0xffffffff, false},
      {"s_absdiff_i32 s0, s2, s4", 0x80000000, 1, 0x7fffffff, true},
      {"s_bfe_i32 s0, s2, s4", 0xf80, 0x80004, 0xfffffff8, true},
      {"s_bfe_u64 s[0:1], s[2:3], s4", 0xabcd00000000, 0xc0024, 0xabc, true},
      {"s_bfm_b64 s[0:1], s2, s4", 4, 34, 0x3c00000000, false},
      {"s_ashr_i64 s[0:1], s[2:3], s4", 1ULL << 63, 127, ~0ULL, true},
      {"s_brev_b32 s0, s2", 6, 0, 0x60000000, false},
      {"s_flbit_i32 s0, s2", 0xffff0000, 0, 16, false},
      {"s_ff1_i32_b64 s0, s[2:3]", 0, 0, 0xffffffff, false},
      {"s_wqm_b32 s0, s2", 0x80000210, 0, 0xf0000ff0, true},
      {"s_orn2_b32 s0, s2, s4", 1, 0xfffffff3, 13, true},
      {"s_mov_b64 s[0:1], 0x80000000", 0, 0, 0x80000000, false},
      {"s_mov_b64 s[0:1], -16", 0, 0, -16ULL, false},
      {"s_mov_b64 s[0:1], 0.15915494309189532", 0, 0, 0x3fc45f306dc9c882, false},
      {"s_mov_b64 s[0:1], src_private_base", 0, 0, kPrivateAperture.begin, false},
      {"s_movk_i32 s0, 0x8000 | s_addk_i32 s0, 0xffff", 0, 0, 0xffff7fff, false},
      {"s_cmpk_eq_u32 s2, 0xffff", 0xffff, 0, 0, true},
      {"s_cmpk_eq_i32 s2, 0xffff", 0xffffffff, 0, 0, true},
      {"s_cmp_lt_i32 s2, s4 | s_mov_b32 s0, src_scc", 0xffffffff, 0, 1, true},
      {"s_mov_b32 m0, 2 | s_movrels_b32 s0, s2", 7, 9, 9, false},
      {"s_getreg_b32 s0, hwreg(HW_REG_SH_MEM_BASES, 16, 16)", 0, 0, 1, false},
      {"s_andn2_saveexec_b64 s[0:1], s[2:3]", 5, 0, kAllLanes, false},
  };
  for (const ScalarCase& test : cases) {
    Bench bench;
    bench.wave.set_pair(2, test.a);
    bench.wave.set_pair(4, test.b);
    EXPECT_EQ(bench.run(test.text).reason, StopReason::Ended) << test.text;
    EXPECT_EQ(bench.wave.pair(0), test.result) << test.text;
    EXPECT_EQ(bench.wave.scc, test.scc) << test.text;
  }
}

void set_pair(WaveState& wave, unsigned first, unsigned lane, uint64_t value) {
  wave.vgpr(first)[lane] = value;
  wave.vgpr(first + 1)[lane] = value >> 32;
}

uint64_t pair(WaveState& wave, unsigned first, unsigned lane) {
  return wave.vgpr(first)[lane] | uint64_t{wave.vgpr(first + 1)[lane]} << 32;
}

struct VectorCase {
  const char* text;  ///< Reads v[2:3], v[4:5] and v[6:7], and writes v[8:9].
  std::array<uint64_t, 3> sources;
  uint64_t result;
  uint64_t before = 0;
  bool vcc = false;
};

constexpr uint64_t kHalfOne = 0x3c00, kHalfTwo = 0x4000, kHalfThree = 0x4200, kNan = 0x7fc00000;

const VectorCase kVectorCases[] = {
    {"v_add_co_u32 v8, vcc, v2, v4 | v_addc_co_u32 v9, vcc, v3, v5, vcc", {~0ULL, 2}, 1, 0, true},
    {"v_sub_co_u32 v8, vcc, v2, v4 | v_subb_co_u32 v9, vcc, v3, v5, vcc", {0, 1}, ~0ULL, 0, true},
    {"v_subrev_co_u32 v8, vcc, v2, v4", {1, 3}, 2},
    {"v_mad_u64_u32 v[8:9], vcc, v2, v4, v[6:7]",
     {0xffffffff, 0xffffffff, 0x200000000},
     1,
     0,
     true},
    {"v_mad_i64_i32 v[8:9], s[0:1], v2, v4, v[6:7]", {0xfffffffe, 3, 1}, -5ULL},
    {"v_lshlrev_b64 v[8:9], v2, v[4:5]", {33, 3}, 0x600000000},
    {"v_ashrrev_i64 v[8:9], v2, v[4:5]", {4, 0x8000000100000000}, 0xf800000010000000},
    {"v_alignbit_b32 v8, v2, v4, v6", {1, 2, 32}, 2},
    {"v_bfe_i32 v8, v2, v4, v6", {0x180, 4, 5}, 0xfffffff8},
    {"v_perm_b32 v8, v2, v4, v6", {0x80aabbcc, 0x11223344, 0x0b0c0400}, 0xff00cc44},
    {"v_mul_hi_i32_i24 v8, v2, v4", {0x800000, 0x400000}, 0xffffe000},
    {"v_med3_i32 v8, v2, v4, v6", {5, 0xffffffff, 9}, 5},
    {"v_sad_u8 v8, v2, v4, v6", {0x0105, 0x0301, 10}, 16},
    {"v_dot4_i32_i8 v8, v2, v4, v6", {0x02ff, 0x0305, 10}, 11},
    {"v_dot2_u32_u16 v8, v2, v4, v6 clamp", {0xffffffff, 0xffffffff, 0}, 0xffffffff},
    {"v_sub_u32 v8, v2, v4 clamp", {1, 2}, 0},
    {"v_add_i32 v8, v2, v4 clamp", {0x7fffffff, 2}, 0x7fffffff},
    {"v_add_co_u32 v8, vcc, v2, v4 clamp", {0xfffffffe, 2}, 0xffffffff, 0, true},
    {"v_mad_i64_i32 v[8:9], s[0:1], v2, v4, v[6:7] clamp", {0xffffffff, 2, 1ULL << 63}, 1ULL << 63},
    {"v_qsad_pk_u16_u8 v[8:9], v[2:3], v4, v[6:7]",
     {0x07060504030201, 0x04030201, 1},
     0x000c000800040001},
    {"v_mqsad_u32_u8 v[8:11], v[2:3], v4, v[12:15]", {0x0907, 0x01}, 0x800000006},
    {"v_lshlrev_b32 v1, 3, v0 | ds_write_b64 v1, v[2:3] | ds_wrxchg2_rtn_b32 v[8:9], v1, v4, v8 "
     "offset1:1 | ds_read_b32 v9, v1 offset:4",
     {0x100000002, 3},
     0x700000002,
     7},
    {"v_lshlrev_b32 v1, 3, v0 | ds_write_b64 v1, v[2:3] | ds_condxchg32_rtn_b64 v[8:9], v1, v[4:5] "
     "| ds_read_b64 v[8:9], v1",
     {0x100000002, 0x8000000500000006},
     0x500000002},
    {"v_add_u16 v8, v2, v4", {0x1ffff, 2}, 1, 0xabcd0000},
    {"v_mad_u16 v8, v2, v4, v6 op_sel:[1,0,0,1]", {0x30000, 4, 5}, 0x11abcd, 0xffffabcd},
    {"v_pk_sub_i16 v8, v2, v4 op_sel:[0,1] op_sel_hi:[1,0]", {0x50007, 0x10002}, 0x30006},
    {"v_pk_mov_b32 v[8:9], v[2:3], v[4:5] op_sel:[1,0]", {0x100000002, 0x300000004}, 0x400000001},
    {"v_add_u32_sdwa v8, sext(v2), v4 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2 "
     "src1_sel:WORD_1",
     {0xff0000, 0x50000},
     0x11110411,
     0x11111111},
    {"v_mov_b32_sdwa v8, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", {0x80}, 0xffff8000},
    {"v_cmp_eq_u32_sdwa vcc, v2, v4 src0_sel:BYTE_1 src1_sel:BYTE_0", {0x1700, 0x2217}, 0, 0, true},
    {"v_accvgpr_write_b32 a3, v2 | v_accvgpr_mov_b32 a1, a3 | v_accvgpr_read_b32 v8, a1", {7}, 7},
    {"s_set_gpr_idx_on 2, gpr_idx(SRC0) | v_mov_b32 v8, v2 | s_set_gpr_idx_off", {1, 2}, 2},
    {"s_set_gpr_idx_on 1, gpr_idx(DST) | v_mov_b32 v8, v2 | s_set_gpr_idx_off", {1}, 1ULL << 32},

    {"v_cmp_lt_i64 vcc, v[2:3], v[4:5]", {-1ULL, 1}, 0, 0, true},
    {"v_cmp_lt_u64 vcc, v[2:3], v[4:5]", {0x180000000, 0x100000001}, 0, 0, false},
    {"v_cmp_gt_i16 vcc, v2, v4", {0xffff0001, 0x8000}, 0, 0, true},
    {"v_cmp_nlt_f32 vcc, v2, v4", {kNan, 0}, 0, 0, true},
    {"v_cmp_lg_f32 vcc, v2, v4", {kNan, 0}, 0, 0, false},
    {"v_cmp_eq_f64 vcc, |v[2:3]|, 2.0", {bits(-2.0)}, 0, 0, true},
    {"v_cmp_class_f32 vcc, v2, v4", {0x80000001, 1 << 4}, 0, 0, true},

    {"v_fma_f32 v8, v2, v2, -v4", {bits(1 + 0x1p-12F), bits(1 + 0x1p-11F)}, bits(0x1p-24F)},
    {"v_mad_f32 v8, v2, v2, -v4", {bits(1 + 0x1p-12F), bits(1 + 0x1p-11F)}, 0},
    {"v_madmk_f32 v8, v2, 0x40400000, v4", {bits(2.0F), bits(1.0F)}, bits(7.0F)},
    {"v_fmac_f64 v[8:9], 0x40080000, v[2:3]", {bits(2.0)}, bits(7.0), bits(1.0)},
    {"v_add_f32 v8, -|v2|, v4 clamp", {bits(3.0F), bits(1.0F)}, 0},
    {"v_min_f32 v8, v2, v4", {kNan, bits(1.0F)}, bits(1.0F)},
    {"v_max_f32 v8, v2, v4", {bits(-0.0F), 0}, 0},
    {"v_cvt_i32_f32 v8, v2", {bits(1e20F)}, 0x7fffffff},
    {"v_cvt_u32_f64 v8, v[2:3]", {bits(-5.0)}, 0},
    {"v_rndne_f32 v8, v2", {bits(-2.5F)}, bits(-2.0F)},
    {"v_fract_f32 v8, v2", {bits(-1e-30F)}, 0x3f7fffff},
    {"v_sin_f32 v8, v2", {bits(0.75F)}, bits(-1.0F)},
    {"v_sin_f32 v8, v2", {1}, 6},
    {"v_cubesc_f32 v8, v2, v4, v6 | v_cubeid_f32 v9, v2, v4, v6",
     {bits(-3.0F), bits(1.0F), bits(2.0F)},
     uint64_t{bits(1.0F)} << 32 | bits(2.0F)},
    {"v_dot2_f32_f16 v8, v2, v4, v6",
     {kHalfTwo << 16 | 0x3ff, kHalfThree << 16 | kHalfOne},
     bits(6.0F)},
    {"v_trig_preop_f64 v[8:9], v[2:3], 0", {bits(1.0)}, 0x3fe45f306dc9c882},
    {"v_cvt_pkrtz_f16_f32 v8, v2, v4", {bits(1.0009F), bits(1e9F)}, 0x7bff3c00},
    {"v_pk_fma_f16 v8, v2, v4, 1.0 op_sel_hi:[1,1,0] neg_hi:[1,0,0]",
     {kHalfOne << 16 | kHalfOne, kHalfThree << 16 | kHalfTwo},
     0xc000ULL << 16 | kHalfThree},
    {"v_pk_mul_f32 v[8:9], v[2:3], 2.0 op_sel_hi:[1,0]",
     {uint64_t{bits(3.0F)} << 32 | bits(1.0F)},
     uint64_t{bits(6.0F)} << 32 | bits(2.0F)},
    {"v_fma_mixhi_f16 v8, v2, v4, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,1]",
     {kHalfOne << 16, bits(2.0F)},
     kHalfThree << 16 | 5,
     5},

    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1 | v_add_f32 v8, v2, v4",
     {bits(1.0F), bits(1e-20F)},
     bits(1.0F) + 1},
    {"v_mul_f32 v8, 0.5, v2", {0x800000}, 0x400000},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0 | v_mul_f32 v8, 0.5, v2", {0x800000}, 0},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 2 | v_max_f32 v8, v2, v2",
     {0x80000001},
     0x80000000},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0 | v_cmp_class_f32 vcc, v2, v4",
     {1, 1 << 7},
     0,
     0,
     true},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0 | v_cvt_f64_f32 v[8:9], v2", {1}, 0},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 6, 2), 1 | v_mul_f64 v[8:9], 0.5, v[2:3]",
     {1ULL << 52},
     0},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 6, 2), 2 | v_pk_add_f16 v8, v2, v4",
     {0x4000001, 0x10400},
     0x4000400},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1 | v_cvt_f32_f64 v8, v[2:3] | v_cvt_f16_f32 "
     "v9, v8",
     {bits(1.0) + 1},
     (kHalfOne + 1) << 32 | (bits(1.0F) + 1)},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 3 | v_fma_f16 v8, v2, v2, v4",
     {kHalfOne, 0x8001},
     kHalfOne - 1},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1 | v_pk_add_f16 v8, v2, v2",
     {0x7c00f800},
     0x7c00fbff},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0 | v_add_f32 v8, v2, v2 mul:4",
     {bits(1.0F)},
     bits(8.0F)},
};

const VectorCase kCdna3Cases[] = {
    {"v_lshl_add_u64 v[8:9], v[2:3], 2, v[4:5]", {0x40000001, 3}, 0x100000007},
    {"v_cvt_f32_fp8 v8, v2", {0x7f}, bits(240.0F)},
    {"v_cvt_f32_bf8_sdwa v8, v2 src0_sel:BYTE_2", {0x810000}, bits(-0x1p-17F)},
    {"v_cvt_pk_f32_fp8_sdwa v[8:9], v2 src0_sel:WORD_1", {0x80400000}, kNan << 32 | bits(1.0F)},
    // A tie each way, then the ends of the range.
    {"v_cvt_pk_fp8_f32 v8, v2, -v4", {bits(1.0625F), bits(1.1875F)}, 0x1234c240, 0x12345678},
    {"v_cvt_pk_fp8_f32 v8, v2, v4 op_sel:[0,0,1]",
     {bits(-0x1p-11F), bits(0x1.000002p-11F)},
     0x01000000},
    {"v_cvt_pk_bf8_f32 v8, v2, v4", {bits(57344.0F), bits(65536.0F)}, 0x807f},
    {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1 | v_cvt_pk_fp8_f32 v8, v2, v4",
     {bits(-1e9F), kNan},
     0x80ff},
    {"v_cvt_sr_fp8_f32 v8, v2, v4 op_sel:[0,0,0,1]",
     {bits(1.03125F), 0xbfffffff},
     0x11401111,
     0x11111111},
    {"v_cvt_sr_fp8_f32 v8, v2, v4 op_sel:[0,0,1,0]", {bits(1.03125F), 0xc0000000}, 0x4100},
    {"v_lshlrev_b32 v1, 2, v0 | ds_write_b32 v1, v2 | ds_pk_add_bf16 v1, v4 | ds_read_b32 v8, v1",
     {0x3f803f80, 0x40003b80},
     0x40403f80},
};

void expect_results(std::string_view target, std::span<const VectorCase> cases) {
  for (const VectorCase& test : cases) {
    for (const LaneMask exec : {kAllLanes, LaneMask{0x80ff00010000ff06}}) {
      Bench bench(target);
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        for (unsigned i = 0; i < 3; ++i) set_pair(bench.wave, 2 + 2 * i, lane, test.sources[i]);
        set_pair(bench.wave, 8, lane, test.before);
      }
      bench.wave.set_exec(exec);
      EXPECT_EQ(bench.run(test.text).reason, StopReason::Ended) << test.text;
      EXPECT_EQ(bench.wave.pair(kVcc), test.vcc ? exec : 0) << test.text;
      for (const unsigned lane : {0, 1, 31, 32, 63}) {
        EXPECT_EQ(pair(bench.wave, 8, lane), has_lane(exec, lane) ? test.result : test.before)
            << test.text << " in lane " << lane;
      }
    }
  }
}

TEST(Arithmetic, VectorResultsReachOnlyActiveLanes) {
  expect_results("gfx90a", kVectorCases);
  expect_results("gfx942", kCdna3Cases);
}

TEST(Arithmetic, LanesExchangeValues) {
  const std::pair<const char*, unsigned (*)(unsigned)> cases[] = {
      {"v_mov_b32_dpp v8, v0 quad_perm:[1,0,3,2]", [](unsigned n) { return n ^ 1; }},
      {"v_mov_b32_dpp v8, v0 row_shr:3", [](unsigned n) { return n % 16 < 3 ? 99 : n - 3; }},
      {"v_mov_b32_dpp v8, v0 row_shl:1 bound_ctrl:1",
       [](unsigned n) { return n % 16 == 15 ? 0 : n + 1; }},
      {"v_add_u32_dpp v8, v0, v0 row_bcast:15 row_mask:0xa",
       [](unsigned n) { return (n & 16) != 0 ? n + (n & 32) + 15 : 99; }},
      {"v_mov_b32_dpp v8, v0 wave_ror:1", [](unsigned n) { return (n + 63) % 64; }},
      {"v_lshlrev_b32 v1, 2, v0 | ds_bpermute_b32 v8, v1, v0 offset:8",
       [](unsigned n) { return (n + 2) % 64; }},
      {"v_lshlrev_b32 v1, 2, v0 | ds_permute_b32 v8, v1, v0 offset:8",
       [](unsigned n) { return (n + 62) % 64; }},
      {"ds_swizzle_b32 v8, v0 offset:swizzle(SWAP,16)", [](unsigned n) { return n ^ 16; }},
      {"v_mbcnt_lo_u32_b32 v8, -1, 0 | v_mbcnt_hi_u32_b32 v8, -1, v8",
       [](unsigned n) { return n; }},
      {"s_mov_b64 exec, 48 | v_readfirstlane_b32 s0, v0 | v_writelane_b32 v8, s0, 9",
       [](unsigned n) { return n == 9 ? 4U : 99; }},
      {"s_mov_b32 m0, 8 | ds_write_addtid_b32 v0 | ds_read_addtid_b32 v8 offset:4",
       [](unsigned n) { return (n + 1) % 64; }},
      {"s_mov_b64 exec, 14 | ds_append v8 | ds_append v8 | ds_consume v8 | ds_consume v8",
       [](unsigned n) { return n >= 1 && n <= 3 ? 3U : 99; }},
      {"v_cmpx_gt_u32 vcc, 5, v0 | v_mov_b32 v8, 1", [](unsigned n) { return n < 5 ? 1U : 99; }},
  };
  for (const auto& [text, expected] : cases) {
    Bench bench;
    bench.wave.vgpr(8).fill(99);
    EXPECT_EQ(bench.run(text).reason, StopReason::Ended) << text;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      ASSERT_EQ(bench.wave.vgpr(8)[lane], expected(lane)) << text << " in lane " << lane;
  }
}

/// Every exponent is equally likely, the extreme ones more so, and many fractions are short.
template <class T, class Bits>
T awkward(std::mt19937_64& random) {
  constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  constexpr Bits kExponents = 2 * std::numeric_limits<T>::max_exponent - 1;
  Bits value = random();
  if (random() % 3 == 0) value &= ~Bits{0} << random() % (kFraction + 1);
  if (random() % 3 == 0) {
    const Bits exponent = random() % 2 == 0 ? random() % 3 : kExponents - random() % 4;
    value = (value & ~(kExponents << kFraction)) | exponent << kFraction;
  }
  return std::bit_cast<T>(value);
}

template <class T, class Bits>
void expect_exact_division(const std::string& text) {
  Bench bench;
  bench.load(text);
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): must be repeatable.
  for (int round = 0; round < 3000; ++round) {
    std::array<T, kLanes> a, b;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      set_pair(bench.wave, 2, lane, bits(a[lane] = awkward<T, Bits>(random)));
      set_pair(bench.wave, 4, lane, bits(b[lane] = awkward<T, Bits>(random)));
    }
    bench.wave.pc = Bench::kCode;
    ASSERT_EQ(bench.resume().reason, StopReason::Ended);
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const T actual = std::bit_cast<T, Bits>(pair(bench.wave, 8, lane)),
              expected = a[lane] / b[lane];
      if (std::isnan(expected) && std::isnan(actual)) continue;
      ASSERT_EQ(bits(actual), bits(expected)) << std::hexfloat << a[lane] << " / " << b[lane];
    }
  }
}

TEST(Arithmetic, TheCompilersFloatDivisionIsExact) {
  expect_exact_division<float, uint32_t>(R"(
      v_div_scale_f32 v10, s[0:1], v4, v4, v2
      v_div_scale_f32 v11, vcc, v2, v4, v2
      v_rcp_f32 v12, v10
      v_fma_f32 v13, -v10, v12, 1.0
      v_fmac_f32 v12, v13, v12
      v_mul_f32 v13, v11, v12
      v_fma_f32 v14, -v10, v13, v11
      v_fmac_f32 v13, v14, v12
      v_fma_f32 v10, -v10, v13, v11
      v_div_fmas_f32 v10, v10, v12, v13
      v_div_fixup_f32 v8, v10, v4, v2)");
}

TEST(Arithmetic, TheCompilersDoubleDivisionIsExact) {
  expect_exact_division<double, uint64_t>(R"(
      v_div_scale_f64 v[10:11], s[0:1], v[4:5], v[4:5], v[2:3]
      v_rcp_f64 v[12:13], v[10:11]
      v_fma_f64 v[14:15], -v[10:11], v[12:13], 1.0
      v_fmac_f64 v[12:13], v[12:13], v[14:15]
      v_fma_f64 v[14:15], -v[10:11], v[12:13], 1.0
      v_fmac_f64 v[12:13], v[12:13], v[14:15]
      v_div_scale_f64 v[14:15], vcc, v[2:3], v[4:5], v[2:3]
      v_mul_f64 v[16:17], v[14:15], v[12:13]
      v_fma_f64 v[10:11], -v[10:11], v[16:17], v[14:15]
      v_div_fmas_f64 v[10:11], v[10:11], v[12:13], v[16:17]
      v_div_fixup_f64 v[8:9], v[10:11], v[4:5], v[2:3])");
}

TEST(Arithmetic, TranscendentalsAreAllButCorrectlyRounded) {
  const auto flushed = [](double a) { return std::abs(a) < 0x1p-126 ? std::copysign(0, a) : a; };
  const auto sine = [](double turns) {
    const double part = std::remainder(turns, 1.0);
    return part == 0.5 || part == -0.5 ? 0 : std::sin(2 * std::numbers::pi * part);
  };
  const std::pair<const char*, std::function<double(double)>> functions[] = {
      {"v_exp_f32 v8, v2", [&](double a) { return flushed(std::exp2(a)); }},
      {"v_log_f32 v8, v2", [&](double a) { return std::log2(flushed(a)); }},
      {"v_sin_f32 v8, v2", sine},
      {"v_cos_f32 v8, v2", [&](double a) { return sine(0.25 - std::abs(std::remainder(a, 1.0))); }},
  };
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): must be repeatable.
  for (const auto& [text, function] : functions) {
    Bench bench;
    bench.load(text);
    for (int round = 0; round < 500; ++round) {
      for (uint32_t& value : bench.wave.vgpr(2)) {
        const float moderate = std::ldexp(static_cast<int32_t>(random()), -24 - round % 10);
        value = bits(round % 3 == 0 ? awkward<float, uint32_t>(random) : moderate);
      }
      bench.wave.pc = Bench::kCode;
      bench.resume();
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        const auto a = std::bit_cast<float>(bench.wave.vgpr(2)[lane]);
        const auto actual = std::bit_cast<float>(bench.wave.vgpr(8)[lane]);
        const double exact = function(a), slack = exact * 1e-10;
        ASSERT_TRUE(std::isnan(exact) ? std::isnan(actual)
                                      : actual == static_cast<float>(exact + slack) ||
                                            actual == static_cast<float>(exact - slack))
            << text << " of " << std::hexfloat << a << " is " << actual;
      }
    }
  }
}

TEST(Arithmetic, HalvesAreRoundedOnce) {
  const std::pair<const char*, Half (*)(Half, Half, Half)> operations[] = {
      {"v_pk_fma_f16 v8, v2, v4, v6",
       [](Half a, Half b, Half c) { return Half(double{a} * b + c); }},
      {"v_pk_add_f16 v8, v2, v4", [](Half a, Half b, Half) { return Half(double{a} + b); }},
      {"v_pk_mul_f16 v8, v2, v4", [](Half a, Half b, Half) { return Half(double{a} * b); }},
      {"v_pk_min_f16 v8, v2, v4", [](Half a, Half b, Half) { return MinNum<Half>{}(a, b); }},
      {"v_pk_max_f16 v8, v2, v4", [](Half a, Half b, Half) { return MaxNum<Half>{}(a, b); }},
  };
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): must be repeatable.
  for (const auto& [text, operation] : operations) {
    Bench bench;
    bench.load(text);
    for (unsigned round = 0; round < 200; ++round) {
      // Short fractions make ties.
      const uint32_t kept = round % 2 == 0 ? ~0U : 0xffe0ffc0;
      for (const unsigned index : {2, 4, 6}) {
        std::ranges::generate(bench.wave.vgpr(index), [&] { return random() & kept; });
      }
      bench.wave.pc = Bench::kCode;
      bench.resume();
      for (unsigned place = 0; place < 2 * kLanes; ++place) {
        const auto in = [&](unsigned index) {
          return from_bits<Half>(bench.wave.vgpr(index)[place / 2] >> place % 2 * 16);
        };
        const Half expected = operation(in(2), in(4), in(6));
        ASSERT_TRUE(is_nan(expected) ? is_nan(in(8)) : in(8).bits == expected.bits)
            << text << " of " << in(2) << ", " << in(4) << ", " << in(6);
      }
    }
  }
}

TEST(Arithmetic, HalvesRoundToNearestEven) {
  const auto value = [](unsigned pattern) -> double {
    return std::bit_cast<Half, uint16_t>(pattern);
  };
  EXPECT_EQ(value(1), 0x1p-24);
  EXPECT_EQ(value(0xfbff), -65504);
  for (unsigned low = 0; low < Half::kInfinity; ++low) {
    const double middle = low == 0x7bff ? 65520 : (value(low) + value(low + 1)) / 2;
    ASSERT_EQ(Half(-value(low)).bits, low | Half::kSign);
    ASSERT_EQ(Half(std::nextafter(middle, 0)).bits, low);
    ASSERT_EQ(Half(middle).bits, low + low % 2);
    ASSERT_EQ(Half(std::nextafter(middle, 1e9)).bits, low + 1);
  }
  EXPECT_EQ(Half(1e300).bits, Half::kInfinity);
}

}  // namespace
}  // namespace wavestep::vgpu
