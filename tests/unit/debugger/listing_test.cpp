#include <gmock/gmock.h>

#include <csignal>

#include "ui/cli/render/ranges.h"
#include "ui/cli/render/stops.h"

namespace wavestep::cli {
namespace {

using engine::Stop;
using testing::HasSubstr;

TEST(Ranges, JoinBlocksAlongEveryAxis) {
  std::vector<target::Dim3> blocks = {{0, 0, 2}, {2, 0, 2}, {0, 0, 2}};
  for (uint32_t index = 0; index < 24; ++index) {
    blocks.push_back({index % 4, index / 4 % 3, index / 12});
  }
  EXPECT_EQ(block_ranges(blocks), "(0-3,0-2,0-1) (0,0,2) (2,0,2)");
}

TEST(Ranges, AreCutShort) {
  EXPECT_EQ(number_ranges(std::vector{1, 2, 3, 5}), "1-3 5");
  EXPECT_EQ(number_ranges(std::vector{1, 3, 5, 7, 9, 11, 13}), "1 3 5 7 9 11 ...");
}

TEST(ImpreciseStops, AreThoseOfAWavesMemoryAndArithmetic) {
  const engine::Thread wave = engine::Thread::of_wave({});
  const auto warning_for = [](const engine::Thread& thread, int signal) {
    return std::string(imprecision_warning({Stop::Reason::Signal, thread, signal}));
  };
  EXPECT_THAT(warning_for(wave, SIGSEGV), HasSubstr("precise memory violation signal reporting"));
  EXPECT_EQ(warning_for(wave, SIGBUS), warning_for(wave, SIGSEGV));
  EXPECT_THAT(warning_for(wave, SIGFPE), HasSubstr("precise-alu-exceptions"));
  EXPECT_EQ(warning_for(wave, SIGABRT), "");
  EXPECT_EQ(warning_for(engine::Thread::of_host(1), SIGSEGV), "");

  Stop hit{.reason = Stop::Reason::Breakpoint, .thread = wave, .hits = {{}}};
  EXPECT_EQ(imprecision_warning(hit), "");
  hit.hits[0].watch = std::make_shared<engine::WatchReport>();
  EXPECT_THAT(std::string(imprecision_warning(hit)), HasSubstr("watchpoint stop"));
}

}  // namespace
}  // namespace wavestep::cli
