#include "vgpu/isa/observer.h"

#include <gmock/gmock.h>

#include "support/format.h"
#include "unit/isa/bench.h"

namespace wavestep::vgpu {
namespace {

using testing::ElementsAre;

struct Recorder final : InstructionObserver {
  Verdict before_access(const Access& access) override {
    constexpr std::array kSpaces{"flat", "global", "local", "private"};
    const LaneMask lanes = access.addresses.lanes;
    seen.push_back(strfmt("{} {} {:#x}+{} lanes {:#x}",
                          access.direction == Direction::Load ? "load" : "store",
                          kSpaces[static_cast<size_t>(access.space)],
                          access.address(std::countr_zero(lanes)), access.size, lanes));
    if (verdict == Verdict::Follow) followed.set(slot_of(File::Vector, access.registers.index));
    return verdict;
  }
  void before_fence(const Instruction& in) override { seen.emplace_back(in.operation->name); }
  const RegisterSet* followed_registers() override { return &followed; }
  Verdict before_instruction(Execution&, const Instruction& in) override {
    seen.emplace_back(in.operation->name);
    return Verdict::GoOn;
  }
  LaneMask take_spared_lanes() override { return 0b0001; }

  Verdict verdict = Verdict::GoOn;
  RegisterSet followed;
  std::vector<std::string> seen;
};

class Observer : public testing::Test {
 protected:
  Observer() {
    bench.observe(recorder);
    bench.wave.set_exec(0b1111);
    bench.wave.set_pair(4, Bench::kData);
  }

  Bench bench;
  Recorder recorder;
};

TEST_F(Observer, SeesTheSameAccessesInTracesAndInSingleSteps) {
  bench.load(
      "v_lshlrev_b32 v1, 2, v0 | global_store_dword v1, v0, s[4:5] offset:8 | "
      "s_load_dwordx2 s[6:7], s[4:5], 16 | ds_read2_b32 v[2:3], v1 offset0:1 offset1:9 | "
      "buffer_wbinvl1 | s_movk_i32 s8, 0x200 | buffer_store_short v0, off, s[96:99], s8 offset:6 | "
      "ds_write_addtid_b32 v0 offset:32 | "
      // Odd lanes go to LDS, and even ones to private memory.
      "v_and_b32 v2, 1, v0 | v_sub_u32 v2, 2, v2 | v_lshlrev_b32 v3, 16, v2 | v_mov_b32 v2, v1 | "
      "flat_load_dword v2, v[2:3]");
  for (const uint64_t budget : {100, 100000}) {
    bench.wave.pc = Bench::kCode;
    ASSERT_EQ(bench.resume(budget).reason, StopReason::Ended);
    EXPECT_THAT(
        std::exchange(recorder.seen, {}),
        ElementsAre("store global 0x20008+4 lanes 0xf", "load global 0x20010+8 lanes 0xf",
                    "load local 0x4+4 lanes 0xf", "load local 0x24+4 lanes 0xf", "buffer_wbinvl1",
                    "store private 0xe+2 lanes 0xf", "store local 0x20+4 lanes 0xf",
                    "load local 0x4+4 lanes 0xa", "load private 0x0+4 lanes 0x5"));
  }
}

TEST_F(Observer, StopsAWaveBeforeAnAccessThatThenCompletesUnseen) {
  recorder.verdict = Verdict::Stop;
  const RunResult stop = bench.run("v_mov_b32 v1, 0 | global_store_dword v1, v0, s[4:5]");
  EXPECT_EQ(stop.reason, StopReason::Finding);
  EXPECT_EQ(bench.wave.pc, Bench::kCode + 4);
  EXPECT_EQ(bench.dword(Bench::kData), 0);
  EXPECT_EQ(bench.resume().reason, StopReason::Ended);
  EXPECT_EQ(bench.dword(Bench::kData), 3);
  EXPECT_EQ(recorder.seen.size(), 1);
}

TEST_F(Observer, SparesLanesThatWouldFault) {
  recorder.verdict = Verdict::Spare;
  const RunResult result =
      bench.run("v_lshlrev_b32 v1, 2, v0 | global_store_dword v1, v0, s[4:5] offset:-4");
  EXPECT_EQ(result.executed, 2);
  EXPECT_NE(result.spared, 0);
  EXPECT_EQ(bench.resume().reason, StopReason::Ended);
  EXPECT_EQ(bench.dword(Bench::kData + 8), 3);
  EXPECT_EQ(bench.wave.exec(), 0b1111);
}

TEST_F(Observer, IsShownOnlyTheInstructionsThatTouchWhatItFollows) {
  recorder.verdict = Verdict::Follow;
  bench.run("v_mov_b32 v1, 0 | ds_read_b32 v1, v1 | v_not_b32 v2, v0 | v_add_u32 v3, v1, v2");
  EXPECT_THAT(recorder.seen, ElementsAre("load local 0x0+4 lanes 0xf", "v_add_u32"));
}

}  // namespace
}  // namespace wavestep::vgpu
