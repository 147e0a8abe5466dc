// The parts of the hardware back end that need no library.

#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "support/format.h"
#include "support/text.h"
#include "target/dbgapi/memory_instruction.h"
#include "target/dbgapi/watch_plan.h"

namespace wavestep::target::dbgapi {
namespace {

/// "rw 8 at v2:2+s4:2 +16 lost"
std::string summary_of(std::string_view text) {
  const std::optional<MemoryInstruction> instruction = MemoryInstruction::parse(text);
  if (!instruction) return "none";
  std::vector<std::string> addends;
  for (const auto& [is_vector, first, count] : instruction->addends) {
    addends.push_back(strfmt("{}{}:{}", is_vector ? 'v' : 's', first, count));
  }
  std::string summary = strfmt("{}{} {}", instruction->reads ? "r" : "",
                               instruction->writes ? "w" : "", instruction->size);
  if (addends.empty()) return summary;
  summary += " at " + join(addends, "+");
  for (const int64_t offset : instruction->offsets) summary += strfmt(" {:+}", offset);
  return summary + (instruction->overwrites_address ? " lost" : "");
}

TEST(MemoryInstruction, IsReadFromTheSyntaxOfEachGeneration) {
  const std::pair<const char*, const char*> cases[] = {
      {"flat_store_dword v[0:1], v2", "w 4 at v0:2 +0"},
      {"flat_load_dword v0, v[0:1] offset:8 glc", "r 4 at v0:2 +8 lost"},
      {"flat_atomic_add v[0:1], v2", "rw 4 at v0:2 +0"},
      {"flat_atomic_cmpswap_x2 v[6:7], v[0:1], v[2:5] glc", "rw 8 at v0:2 +0"},
      {"global_load_dwordx4 v[4:7], v1, s[2:3] offset:-16", "r 16 at v1:1+s2:2 -16"},
      {"global_load_short_d16_hi v1, v[2:3], off", "r 2 at v2:2 +0"},
      {"global_store_b96 v[0:1], v[2:4], off scope:SCOPE_SYS", "w 12 at v0:2 +0"},
      {"global_atomic_add_u64 v[0:1], v2, v[0:1], s[0:1] glc", "rw 8 at v2:1+s0:2 +0"},
      {"global_atomic_pk_add_f16 v0, v1, s[0:1]", "rw 4 at v0:1+s0:2 +0"},
      {"global_store_dword v0, v1, vcc", "w 4"},
      {"global_load_lds_dword v[0:1], off", "r 4"},
      {"s_load_dwordx2 s[0:1], s[4:5], 0x10", "r 8 at s4:2 +16"},
      {"s_load_b128 s[0:3], s[0:1], null", "r 16 at s0:2 +0 lost"},
      {"s_load_dword s8, s[4:5], s6 offset:0x4", "r 4 at s4:2+s6:1 +4"},
      {"ds_write_b8 v0, v1 offset:3", "w 1 at v0:1 +3"},
      {"ds_read2_b32 v[2:3], v0 offset1:5", "r 4 at v0:1 +0 +20"},
      {"ds_store_2addr_stride64_b64 v0, v[1:2], v[3:4] offset0:1 offset1:2",
       "w 8 at v0:1 +512 +1024"},
      {"ds_add_rtn_u32 v2, v0, v1", "rw 4 at v0:1 +0"},
      {"ds_add_f32 v0, v1", "rw 4 at v0:1 +0"},
      {"buffer_store_dword v0, off, s[0:3], s33 offset:4", "w 4"},
      {"scratch_load_u8 v0, off, s33", "r 1"},
      {"ds_bpermute_b32 v0, v1, v2", "none"},
      {"buffer_wbinvl1_vol", "none"},
      {"v_add_f32_e32 v0, v1, v2", "none"},
      {"s_endpgm", "none"}};
  for (const auto& [text, summary] : cases) EXPECT_EQ(summary_of(text), summary) << text;
}

TEST(WatchPlan, SplitsAFewBytesAcrossARoundAddress) {
  const WatchedRange word{{0x20'0000 - 2, 0x20'0000 + 2}};
  EXPECT_THAT(plan_watches({&word, 1}, 4),
              testing::ElementsAre(WatchedRange{{0x20'0000 - 64, 0x20'0000}},
                                   WatchedRange{{0x20'0000, 0x20'0000 + 64}}));
}

TEST(WatchPlan, LeavesOutWhatIsTooFarOrTooLarge) {
  const WatchedRange ranges[] = {
      {{0, 4}}, {{0, uint64_t{1} << 46}}, {{kLargestBlock, kLargestBlock + 4}}};
  EXPECT_THAT(plan_watches(ranges, 1), testing::ElementsAre(WatchedRange{{0, 64}}));
}

TEST(WatchPlan, CoversAnyRangesThatAreCloseEnough) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  for (int round = 0; round < 500; ++round) {
    std::vector<WatchedRange> ranges(1 + random() % 12);
    for (WatchedRange& wanted : ranges) {
      wanted = {AddressRange{0, 1 + random() % (1 << random() % 20)} + random() % (1 << 28),
                random() % 2 == 0};
    }
    const std::vector<WatchedRange> blocks = plan_watches(ranges, 4);
    ASSERT_LE(blocks.size(), 4U);
    for (const auto& [block, reads] : blocks) {
      ASSERT_TRUE(std::has_single_bit(block.size()) && block.begin % block.size() == 0);
    }
    for (const WatchedRange& wanted : ranges) {
      for (uint64_t address = wanted.range.begin; address < wanted.range.end;) {
        const auto block = std::ranges::find_if(blocks, [&](const WatchedRange& it) {
          return it.range.contains(address) && (it.reads || !wanted.reads);
        });
        ASSERT_NE(block, blocks.end());
        address = block->range.end;
      }
    }
  }
}

}  // namespace
}  // namespace wavestep::target::dbgapi
