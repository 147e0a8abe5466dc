#pragma once

#include <gtest/gtest.h>
#include <poll.h>

#include <deque>

#include "symbols/module.h"
#include "target/ptrace/launch.h"

namespace wavestep::target {

using Kind = HostEvent::Kind;

/// Debugs one of the scenarios in programs/debuggee.cpp.
class HostTest : public testing::Test {
 protected:
  HostTest() { reserve_child_signal(); }

  void launch(const std::string& scenario) {
    host = launch_traced({.path = DEBUGGEE, .arguments = {DEBUGGEE, scenario}}, 1);
    main = host->pid();
  }

  uint64_t address_of(const char* name) const { return program->find_symbol(name)->address; }
  uint64_t pc(pid_t thread) const { return to_unsigned(*host->read_register(thread, x86::kRip)); }

  long read(uint64_t address) const {
    long value = 0;
    EXPECT_EQ(host->read_memory(address, writable_bytes_of(value)), sizeof value);
    return value;
  }
  long count() const { return read(address_of("count")); }

  void collect() {
    for (const HostEvent& event : host->poll()) {
      const bool is_notice = event.kind == Kind::ThreadStarted ||
                             event.kind == Kind::ThreadExited || event.kind == Kind::ChildReleased;
      (is_notice ? notices : events).push_back(event);
    }
  }

  HostEvent next_event() {
    constexpr int kPatience = 30'000;
    for (collect(); events.empty(); collect()) {
      pollfd source{host->event_fd(), POLLIN};
      if (poll(&source, 1, kPatience) == 0) throw std::runtime_error("No event came.");
    }
    HostEvent event = std::move(events.front());
    events.pop_front();
    return event;
  }

  void run_to(const char* label) {
    host->resume(main, Motion::to({address_of(label)}), 0);
    ASSERT_EQ(next_event().kind, Kind::Arrived);
  }

  void resume_all() {
    for (const pid_t thread : host->threads()) host->resume(thread, Motion::run(), 0);
  }

  void expect_counting() {
    for (const long before = count(); count() == before;) collect();
  }

  void expect_exit(int code) {
    const HostEvent end = next_event();
    EXPECT_EQ(end.kind, Kind::Exited);
    EXPECT_EQ(end.code, code);
  }

  void release_program() { host->write_memory(address_of("is_released"), bytes_of(true)); }

  std::shared_ptr<symbols::Module> program = symbols::Module::open(DEBUGGEE);
  std::unique_ptr<Host> host;
  pid_t main = 0;
  std::deque<HostEvent> events;
  std::deque<HostEvent> notices;
};

}  // namespace wavestep::target
