#include <sys/mman.h>

#include <map>
#include <random>

#include "host_fixture.h"

namespace wavestep::target {
namespace {

constexpr uint64_t kPage = 4096;
constexpr uint64_t kLateAddress = 0x2000'0000;
constexpr uint64_t kTooBigForRegisters = 64;

bool has_protection_keys() {
  const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  return key > 0 && pkey_free(key) == 0;
}

class WatchTest : public HostTest {
 protected:
  void start(const std::string& scenario) {
    launch(scenario);
    run_to("ready");
  }

  HostWatch in_area(uint64_t id, uint64_t offset, uint64_t size, bool reads = false) const {
    return {id, AddressRange{offset, offset + size} + address_of("area"), reads, true};
  }

  void watch(const std::vector<HostWatch>& watches) {
    for (const HostWatchGap& gap : host->set_watches(watches)) ADD_FAILURE() << gap.explanation;
  }

  /// Runs to a clean exit. Gives an id and a letter for each hit, and an S for each signal.
  std::string history() {
    std::string story;
    host->resume(main, Motion::run(), 0);
    HostEvent event;
    while ((event = next_event()).kind == Kind::Watch || event.kind == Kind::Signal) {
      for (const HostWatchHit& hit : event.hits) {
        story += std::to_string(hit.id) + "?arw"[static_cast<int>(hit.access)] + " ";
      }
      if (event.code == SIGSEGV) story += "S ";
      host->carry_on(event.thread, event.code);
    }
    EXPECT_EQ(event.kind, Kind::Exited);
    EXPECT_EQ(event.code, 0);
    return story;
  }
};

class PageWatchTest : public WatchTest {
 protected:
  void SetUp() override {
    if (!has_protection_keys()) GTEST_SKIP() << "This machine has no memory protection keys.";
  }
};

/// The parameter is the size of the watch, which decides how it is done.
class EitherWatchTest : public PageWatchTest, public testing::WithParamInterface<uint64_t> {
 protected:
  void SetUp() override {
    if (GetParam() == kTooBigForRegisters) PageWatchTest::SetUp();
  }
};

INSTANTIATE_TEST_SUITE_P(Sizes, EitherWatchTest, testing::Values(8, kTooBigForRegisters));

TEST_P(EitherWatchTest, SeesEachStoreAndNoNeighbour) {
  start("access");
  watch({in_area(1, 64, GetParam())});
  // A debug register may see a string instruction once for each byte.
  const std::string story = history();
  EXPECT_TRUE(story.starts_with("1w 1w 1w 1w 1w ")) << story;
  EXPECT_LE(story.size(), 3 * (GetParam() == 8 ? 12U : 5U)) << story;
}

TEST_P(EitherWatchTest, TellsReadsFromWrites) {
  start("access");
  watch({in_area(1, 64, GetParam(), true)});
  const std::string story = history();
  EXPECT_TRUE(story.starts_with("1w 1w 1r 1r 1w 1w 1w ")) << story;
}

TEST_P(EitherWatchTest, ComesBeforeTheEndOfAStepOverABreakpoint) {
  start("access");
  run_to("store");
  watch({in_area(1, 64, GetParam())});
  host->insert_breakpoint(address_of("store"));
  host->resume(main, Motion::instruction(), 0);
  for (const Kind kind : {Kind::Watch, Kind::Arrived}) {
    ASSERT_EQ(next_event().kind, kind);
    EXPECT_EQ(pc(main), address_of("after_store"));
    EXPECT_EQ(read(address_of("area") + 64), 1);
    host->carry_on(main, 0);
  }
}

TEST_P(EitherWatchTest, ComesBetweenTwoBreakpoints) {
  start("access");
  watch({in_area(1, 64, GetParam())});
  host->insert_breakpoint(address_of("store"));
  host->insert_breakpoint(address_of("after_store"));
  host->resume(main, Motion::run(), 0);
  for (const auto& [kind, label] : {std::pair{Kind::Breakpoint, "store"},
                                    {Kind::Watch, "after_store"},
                                    {Kind::Breakpoint, "after_store"}}) {
    ASSERT_EQ(next_event().kind, kind);
    EXPECT_EQ(pc(main), address_of(label));
    host->carry_on(main, 0);
  }
}

TEST_F(WatchTest, SaysWhatItCannotCover) {
  start("access");
  const HostWatch in_kernel{7, {~uint64_t{15}, ~uint64_t{7}}, false, true};
  const std::vector<HostWatchGap> gaps = host->set_watches({&in_kernel, 1});
  ASSERT_EQ(gaps.size(), 1U);
  EXPECT_EQ(gaps[0].id, 7U);
  EXPECT_EQ(history(), "");
}

TEST_F(PageWatchTest, SeesSystemCallsAndStoresDuringThem) {
  start("calls");
  // The first four use up the registers.
  watch({in_area(9, kPage, 32), in_area(1, 0, 8), in_area(2, 8, 8, true), in_area(3, 16, 8),
         in_area(4, 24, 8)});
  const std::string story = history();
  EXPECT_TRUE(story.starts_with("1w 2w 3w 2r ") && story.ends_with("2r 2r ")) << story;
}

TEST_F(PageWatchTest, LeavesTheProgramItsOwnFaultsAndHandlers) {
  start("fault");
  watch({in_area(9, 1024, 32),
         in_area(1, 0, 8),
         in_area(2, kPage, 64),
         in_area(3, 3 * kPage - 8, 8),
         {4, {kLateAddress, kLateAddress + 8}, false, true}});
  EXPECT_EQ(history(), "S 1w S 1w ");
}

TEST_F(PageWatchTest, FollowsAnAddressThroughItsMappings) {
  launch("map");
  watch({{1, AddressRange{0, kPage} + kLateAddress + kPage, false, true}});
  EXPECT_EQ(history(), "1w 1w 1w ");
}

TEST_F(PageWatchTest, WorksOnThreadLocalStorage) {
  start("tls");
  const uint64_t own = read(address_of("landmark"));
  const uint64_t control_block = to_unsigned(*host->read_register(main, x86::kFsBase));
  watch({{1, {own, own + 64}, false, true},
         {2, {control_block + 0x800, control_block + 0x840}, false, true}});
  host->resume(main, Motion::to({address_of("ready")}), 0);
  for (int round = 0; round < 5; ++round) {
    ASSERT_EQ(next_event().kind, Kind::Watch);
    EXPECT_EQ(read(own), round);
    host->carry_on(main, 0);
  }
  ASSERT_EQ(next_event().kind, Kind::Arrived);
  watch({});
  EXPECT_EQ(history(), "");
}

TEST_P(EitherWatchTest, NothingIsLostOrRepeatedUnderStress) {
  launch("churn");
  std::mt19937 random(GetParam());
  const std::vector<HostWatch> lasting = {in_area(1, 0, 8), in_area(2, kPage, GetParam(), true)};
  watch(lasting);
  host->insert_breakpoint(address_of("tick"));
  host->insert_breakpoint(address_of("ready"));
  host->resume(main, Motion::run(), 0);

  std::map<uint64_t, long> stores;
  long ticks = 0;
  long signals = 0;
  for (int round = 0;; ++round) {
    const HostEvent event = next_event();
    ASSERT_NE(event.kind, Kind::Exited) << event.code;
    ASSERT_NE(event.kind, Kind::Killed) << event.code;
    const bool is_at_place = event.kind == Kind::Breakpoint || event.kind == Kind::Arrived;
    if (is_at_place && pc(event.thread) == address_of("ready")) break;
    ticks += is_at_place && pc(event.thread) == address_of("tick") ? 1 : 0;
    signals += event.kind == Kind::Signal ? 1 : 0;
    ASSERT_TRUE(event.kind != Kind::Signal || event.code == SIGUSR1) << event.code;
    for (const HostWatchHit& hit : event.hits) {
      stores[hit.id] += hit.access == HostWatchHit::Access::Write ? 1 : 0;
    }

    const std::vector<pid_t> threads = host->threads();
    const pid_t other = threads[random() % threads.size()];
    switch (random() % 12) {
      case 0: host->hold(), host->release(); break;
      case 1: host->confine(other), host->confine(std::nullopt); break;
      case 2: watch({lasting[0], lasting[1], in_area(3, 2 * kPage, 8)}); break;
      case 3: watch(lasting); break;
      case 4:
        if (host->stop(other)) host->carry_on(other, 0);
        break;
      default: break;
    }
    if (is_at_place) {
      host->resume(event.thread, random() % 8 != 0 ? Motion::instruction() : Motion::run(), 0);
    } else {
      host->carry_on(event.thread, event.code);
    }
    if (round == 3000) release_program();
  }
  EXPECT_EQ(ticks, count());
  EXPECT_EQ(signals, count());
  EXPECT_EQ(stores[1], count());
  EXPECT_EQ(stores[2], count());
  resume_all();
  expect_exit(0);
}

}  // namespace
}  // namespace wavestep::target
