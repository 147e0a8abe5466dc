#include "host_fixture.h"
#include "support/error.h"
#include "support/text.h"
#include "target/ptrace/proc_files.h"

namespace wavestep::target {
namespace {

using Mode = ForkPolicy::Mode;

bool is_debuggee(const std::string& path) { return path.ends_with("/debuggee"); }

class FamilyTest : public HostTest {
 protected:
  void launch_script(const std::string& script) {
    host = launch_traced({.path = "/bin/sh", .arguments = {"sh", "-c", script, DEBUGGEE}}, 1);
    main = host->pid();
  }

  /// Runs to the end with a breakpoint at `tick` in each debuggee, and tells what happened.
  std::string history(ForkPolicy policy) {
    host->set_fork_policy(std::move(policy));
    std::vector<std::string> story;
    for (HostEvent event{Kind::Exec};; event = next_event()) {
      switch (event.kind) {
        case Kind::Exited: return join(story, " ") + strfmt(" end={}", event.code);
        case Kind::FollowedExited: story.push_back(strfmt("exit={}", event.code)); break;
        case Kind::Switched:
          story.emplace_back(event.thread == main ? "back" : "switch");
          [[fallthrough]];
        case Kind::Exec:
          if (is_debuggee(host->executable())) host->insert_breakpoint(address_of("tick"));
          resume_all();
          break;
        case Kind::Signal: host->carry_on(event.thread, event.code); break;
        case Kind::Breakpoint:
        case Kind::Fork:
          story.emplace_back(event.kind != Kind::Fork ? "tick" : event.is_vfork ? "vfork" : "fork");
          host->carry_on(event.thread, 0);
          break;
        default: return join(story, " ") + strfmt(" killed={}", event.code);
      }
    }
  }

  void attach_to(const std::string& scenario) {
    subject.emplace(ChildOptions{.path = DEBUGGEE, .arguments = {DEBUGGEE, scenario}});
    while (threads_of(subject->pid()).size() < 3) usleep(1000);
    host = attach_traced(subject->pid());
    main = host->pid();
  }

  static std::string attach_error(pid_t process) {
    try {
      attach_traced(process);
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  }

  void TearDown() override { host.reset(); }

  std::optional<ChildProcess> subject;
};

TEST_F(FamilyTest, LetsChildrenGoWithoutTraps) {
  launch("children");
  EXPECT_EQ(history({.mode = Mode::Auto, .wants = is_debuggee, .stops_at_forks = true}),
            "fork vfork tick end=0");
  ASSERT_EQ(notices.size(), 3U);
  EXPECT_FALSE(notices[0].is_vfork);
  EXPECT_TRUE(notices[1].is_vfork);
}

TEST_F(FamilyTest, FollowsEachChildAndComesBack) {
  launch("children");
  EXPECT_EQ(history({.mode = Mode::Child}),
            "switch tick exit=3 back switch tick exit=0 back tick end=0");
}

TEST_F(FamilyTest, FindsTheWantedProgramsOfAScript) {
  launch_script(R"(x=$(dirname "$0"); "$0" tick; (/bin/true; "$0" tick; :) | cat; exit 7)");
  const std::string story = history({.mode = Mode::Auto, .wants = is_debuggee});
  // The subshell and the script may end before they are debugged again.
  EXPECT_TRUE(story.starts_with("switch tick exit=0 back switch tick exit=0")) << story;
  EXPECT_TRUE(story.ends_with("end=7")) << story;
}

TEST_F(FamilyTest, StaysWithTheParentWhenAsked) {
  launch_script(R"("$0" tick; exit 7)");
  EXPECT_EQ(history({.mode = Mode::Parent, .wants = is_debuggee}), " end=7");
}

TEST_F(FamilyTest, FollowsARunningDescendantAndKillsTheFamily) {
  launch_script(R"("$0" count; exit 7)");
  host->set_fork_policy({.mode = Mode::Auto, .stops_at_forks = true});
  resume_all();
  const pid_t child = next_event().code;
  resume_all();
  while (threads_of(child).size() < 3) collect();
  EXPECT_TRUE(notices.empty());
  EXPECT_FALSE(host->follow(getpid()));
  ASSERT_TRUE(host->follow(child));
  ASSERT_EQ(next_event().kind, Kind::Switched);
  EXPECT_EQ(host->pid(), child);
  EXPECT_EQ(host->threads().size(), 3U);
  resume_all();
  expect_counting();
  host.reset();
  EXPECT_TRUE(threads_of(child).empty());
  EXPECT_TRUE(threads_of(main).empty());
}

TEST_F(FamilyTest, AttachesAndDetachesWithoutATrace) {
  attach_to("churn");
  for (int round = 0; round < 30; ++round) {
    // A thread that has ended is listed for a moment longer, and cannot be traced.
    for (const pid_t thread : threads_of(main)) {
      if (std::ranges::count(host->threads(), thread) != 0) continue;
      EXPECT_EQ(status_field(thread, "State").find_first_of("RSD"), std::string::npos);
    }
    const uint64_t area = address_of("area");
    const HostWatch watches[] = {{1, {area, area + 8}, true, true},
                                 {2, {area + 4096, area + 8192}, true, true}};
    host->set_watches(watches);
    host->insert_breakpoint(address_of("tick"));
    resume_all();
    for (int count = 0; count < round; ++count) {
      const HostEvent event = next_event();
      ASSERT_TRUE(event.kind != Kind::Exited && event.kind != Kind::Killed) << event.code;
      host->carry_on(event.thread, event.code);
    }
    host->hold();
    for (const HostEvent& event : std::exchange(events, {})) {
      host->carry_on(event.thread, event.code);
    }
    host.reset();
    host = attach_traced(main);
  }
  release_program();
  host->detach();
  EXPECT_EQ(subject->wait(), 0);
}

TEST_F(FamilyTest, SaysWhyItCannotAttach) {
  attach_to("count");
  EXPECT_TRUE(attach_error(main).ends_with(strfmt("already traced by process {}.", gettid())));
  EXPECT_TRUE(attach_error(getpid()).ends_with("it is the debugger."));
  host.reset();
  subject.reset();
  EXPECT_TRUE(attach_error(main).ends_with("No such process."));
}

TEST_F(FamilyTest, ALaunchedProcessRunsOnAfterDetaching) {
  launch("children");
  host->set_fork_policy({.stops_at_forks = true});
  host->insert_breakpoint(address_of("tick"));
  resume_all();
  ASSERT_EQ(next_event().kind, Kind::Fork);
  EXPECT_FALSE(host->has_ended(false));
  host->detach();
  EXPECT_TRUE(host->threads().empty());
  EXPECT_TRUE(host->has_ended(true));
}

}  // namespace
}  // namespace wavestep::target
