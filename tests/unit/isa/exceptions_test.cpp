#include "vgpu/isa/exceptions.h"

#include <gtest/gtest.h>

#include "unit/isa/bench.h"
#include "vgpu/isa/mode.h"

namespace wavestep::vgpu {
namespace {

constexpr uint32_t kTrapsAll = (kDefaultMode & ~kModeDx10Clamp) | kAllCauses << kModeFirstException;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr unsigned kLane = 5, kInactiveLane = 9;

constexpr const char* kDivision = R"(
    v_div_scale_f32 v10, s[0:1], v4, v4, v2
    v_div_scale_f32 v11, vcc, v2, v4, v2
    v_rcp_f32 v12, v10
    v_fma_f32 v13, -v10, v12, 1.0
    v_fmac_f32 v12, v13, v12
    v_mul_f32 v13, v11, v12
    v_fma_f32 v10, -v10, v13, v11
    v_div_fmas_f32 v10, v10, v12, v13
    v_div_fixup_f32 v8, v10, v4, v2)";

/// v2 and v4 are one, except in `kLane` and in a lane that is off.
void give(Bench& bench, float a, float b) {
  for (const auto& [index, value] : {std::pair{2, a}, std::pair{4, b}}) {
    Row& row = bench.wave.vgpr(index);
    row.fill(std::bit_cast<uint32_t>(1.0F));
    row[kLane] = row[kInactiveLane] = std::bit_cast<uint32_t>(value);
  }
  bench.wave.set_exec(~lane_bit(kInactiveLane));
}

TEST(Exceptions, EachCauseNamesItsLane) {
  const struct {
    const char* text;
    float a;
    float b;
    unsigned causes;
  } cases[] = {
      {"v_sub_f32 v8, v2, v4", 3, 3, 0},
      {"v_add_f32 v8, v2, v4", kNan, kInfinity, 0},
      {"v_add_f32 v8, v2, -v4", kInfinity, kInfinity, InvalidOperation},
      {"v_cmp_lt_f32 vcc, v2, v4", std::numeric_limits<float>::signaling_NaN(), 0,
       InvalidOperation},
      {"v_sqrt_f32 v8, v2", -1, 0, InvalidOperation},
      {"v_cvt_i32_f32 v8, v2", kNan, 0, InvalidOperation},
      {"v_mul_f32 v8, v2, v4", 0x1p-140F, 0x1p100F, DenormalInput},
      {"v_log_f32 v8, v2", 0, 0, FloatDivisionByZero},
      {"v_fma_f32 v8, v2, v2, v4", 1e30F, 0, Overflow | Inexact},
      {"v_cvt_f16_f32 v8, v2", 1e5F, 0, Overflow | Inexact},
      {"v_mul_f32 v8, v2, v4", 1e-30F, 1e-30F, Underflow | Inexact},
      {"v_add_f32 v8, v2, v4", 1, 1e-20F, Inexact},
      {"v_pk_mul_f32 v[8:9], v[2:3], v[4:5] op_sel:[1,1] op_sel_hi:[0,0]", 0, kInfinity,
       InvalidOperation},
      {"v_cvt_f64_f32 v[10:11], v2 | v_rcp_f64 v[8:9], v[10:11]", 0, 0, FloatDivisionByZero},
      {"v_rcp_iflag_f32 v8, v2", 3, 0, 0},
      {"v_rcp_iflag_f32 v8, v2", 0, 0, IntegerDivisionByZero},
      {kDivision, 1, 0, FloatDivisionByZero},
      {kDivision, 0, 0, InvalidOperation},
      {kDivision, 1, kInfinity, 0},
  };
  for (const auto& test : cases) {
    SCOPED_TRACE(testing::Message() << test.text << " of " << test.a << ", " << test.b);
    Bench bench;
    give(bench, test.a, test.b);
    bench.wave.mode = kTrapsAll;
    const RunResult result = bench.run(test.text);
    EXPECT_EQ(result.reason,
              test.causes != 0 ? StopReason::ArithmeticException : StopReason::Ended);
    EXPECT_EQ(result.fault.causes, test.causes);
    EXPECT_EQ(result.fault.lanes, test.causes != 0 ? lane_bit(kLane) : 0);
    EXPECT_EQ(bench.wave.trap_status, test.causes);
  }
}

TEST(Exceptions, TheInstructionHasNoEffectUntilResumed) {
  Bench bench;
  give(bench, 0, 0);
  bench.wave.mode = kTrapsAll;
  const Row before = bench.wave.vgpr(8);
  bench.run("s_nop 0 | again: | v_rcp_f32 v8, v2 | s_add_u32 s0, s0, 1 | s_branch again");
  EXPECT_EQ(bench.wave.pc, Bench::kCode + 4);
  EXPECT_EQ(bench.wave.vgpr(8), before);
  EXPECT_EQ(bench.resume().reason, StopReason::ArithmeticException);
  EXPECT_EQ(bench.wave.scalars[0], 1);
  EXPECT_EQ(bench.wave.vgpr(8)[kLane], std::bit_cast<uint32_t>(kInfinity));
}

TEST(Exceptions, ModeDecidesWhatIsRecordedAndWhatStops) {
  Bench bench;
  give(bench, 0, 0);
  bench.wave.mode = kTrapsAll | kModeDx10Clamp;
  EXPECT_EQ(bench.run("v_rcp_f32 v8, v2").reason, StopReason::Ended);
  EXPECT_EQ(bench.wave.trap_status, 0);

  bench.wave.mode = kTrapsAll & ~(FloatDivisionByZero << kModeFirstException);
  EXPECT_EQ(bench.run("v_rcp_f32 v8, v2").reason, StopReason::Ended);
  EXPECT_EQ(bench.wave.trap_status, FloatDivisionByZero);

  EXPECT_EQ(bench.run("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 14, 1), 1 | v_rcp_f32 v8, 0").reason,
            StopReason::ArithmeticException);
}

}  // namespace
}  // namespace wavestep::vgpu
