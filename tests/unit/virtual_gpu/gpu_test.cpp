// The Gpu contract, on a real program and the real runtime.

#include <gmock/gmock.h>
#include <link.h>
#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <deque>
#include <future>
#include <map>

#include "support/error.h"
#include "target/virtual/loader_hook.h"
#include "target/virtual/virtual_gpu.h"
#include "vgpu/driver/driver.h"

namespace wavestep::target {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using testing::SizeIs;
using enum WaveStopReason;

/// A debugger whose host process is this one.
struct FakeClient final : GpuClient {
  std::optional<uint64_t> find_host_symbol(std::string_view name) override {
    const auto found = symbols.find(name);
    return found != symbols.end() ? std::optional(found->second) : std::nullopt;
  }
  size_t read_host_memory(uint64_t address, ByteSpan out) override {
    return gate.read_host(address, out);
  }
  void add_host_hook(uint64_t address, std::function<void()> action) override {
    hooks.emplace(address, std::move(action));
  }
  void code_objects_changed(const std::vector<CodeObject>& loaded) override {
    lists.push_back(loaded);
  }
  void other_process_starts(pid_t process) override { others.push_back(process); }

  std::unique_ptr<wire::ControlBlock> unused = std::make_unique<wire::ControlBlock>();
  vgpu::ProcessGate gate{getpid(), *unused};
  std::map<std::string_view, uint64_t> symbols;
  std::multimap<uint64_t, std::function<void()>> hooks;
  std::vector<std::vector<CodeObject>> lists;
  std::vector<pid_t> others;
};

ChildOptions program_with(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), GPU_CONTRACT_PROGRAM);
  return {
      .path = GPU_CONTRACT_PROGRAM, .arguments = arguments, .environment = current_environment()};
}

class GpuContract : public testing::Test {
 protected:
  void start(const std::vector<std::string>& arguments) {
    ChildOptions options = program_with(arguments);
    options.before_start = [&](pid_t pid) { gpu->attach(pid, client); };
    gpu->prepare_environment(options.environment);
    child.emplace(options);
  }

  /// Starts one workgroup, and waits until both of its waves are past the trap.
  void start_two_waves(const std::vector<std::string>& arguments = {}) {
    start(arguments);
    first = expect_stop(DebugTrap);
    second = expect_stop(DebugTrap);
    past_trap = pc(first);
  }

  void gather_stops(int milliseconds) {
    pollfd watched{.fd = gpu->event_fd(), .events = POLLIN};
    if (::poll(&watched, 1, milliseconds) != 1) return;
    for (const WaveStop& stop : gpu->poll()) stops.push_back(stop);
    const WatchEvents news = gpu->poll_watches();
    std::ranges::copy(news.transfers, std::back_inserter(watch_events.transfers));
    std::ranges::copy(news.ended, std::back_inserter(watch_events.ended));
  }

  template <class IsDone>
  void gather_until(IsDone is_done) {
    for (int tries = 0; !is_done() && tries < 60; ++tries) gather_stops(1000);
    if (!is_done()) fail("The GPU has nothing more to say.");
  }

  WaveStop next_stop() {
    gather_until([&] { return !stops.empty(); });
    const WaveStop stop = stops.front();
    stops.pop_front();
    return stop;
  }

  WaveId expect_stop(WaveStopReason reason) {
    const WaveStop stop = next_stop();
    EXPECT_EQ(stop.reason, reason);
    return stop.wave;
  }

  void resume(WaveId wave, const Motion& motion = Motion::run()) {
    gpu->resume({&wave, 1}, motion);
  }
  uint64_t pc(WaveId wave) { return to_unsigned(*gpu->read_register(wave, amdgpu::kPc)); }

  template <class T>
  T read(WaveId wave, unsigned lane, Address address) {
    T value{};
    EXPECT_EQ(gpu->read_memory(wave, lane, address, writable_bytes_of(value)), sizeof value);
    return value;
  }

  uint64_t report_address() {
    return read<uint64_t>(first, 0, {gpu->dispatches().front().arguments_address});
  }

  /// Resumes every wave that stops, and gives the program's status.
  int finish() {
    auto status = std::async(std::launch::async, [&] { return child->wait(); });
    while (status.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
      for (const WaveStop& stop : std::exchange(stops, {})) resume(stop.wave);
      gather_stops(10);
    }
    return status.get();
  }

  FakeClient client;
  std::unique_ptr<Gpu> gpu = make_virtual_gpu({.small_bar = true, .threads = 2});
  std::optional<ChildProcess> child;
  std::deque<WaveStop> stops;
  WatchEvents watch_events;
  WaveId first{}, second{};
  uint64_t past_trap = 0;
};

TEST_F(GpuContract, DescribesWavesAndReachesEveryAddressSpace) {
  start_two_waves();
  ASSERT_THAT(gpu->agents(), SizeIs(1));
  ASSERT_THAT(gpu->dispatches(), SizeIs(1));
  const Dispatch dispatch = gpu->dispatches().front();
  EXPECT_THAT(dispatch.grid, ElementsAre(128, 1, 1));
  EXPECT_EQ(dispatch.local_size, 512);
  EXPECT_EQ(gpu->find_wave(second)->index_in_workgroup, 1);
  EXPECT_EQ(gpu->find_wave(second)->dispatch, dispatch.id);
  ASSERT_THAT(gpu->call_history()->calls(first), SizeIs(1));
  EXPECT_GT(gpu->call_history()->calls(first)[0].return_address, dispatch.entry_address);

  const auto report = report_address();
  const Address local{read<uint64_t>(second, 0, {report + 8 * 69}), AddressSpace::Generic};
  const Address shared{read<uint64_t>(second, 0, {report + 8 * 128}), AddressSpace::Generic};
  const uint64_t offset = local.offset - gpu->agents()[0].private_aperture;
  EXPECT_THAT((read<std::array<int, 2>>(second, 5, local)), ElementsAre(1069, 2069));
  EXPECT_EQ(read<int>(first, 5, {offset, AddressSpace::PrivateLane}), 1005);
  EXPECT_EQ(read<int>(first, 0, {offset * 64 + 7 * 4, AddressSpace::PrivateWave}), 1007);
  EXPECT_EQ(read<int>(first, 0, shared + 4 * 100), 100);
  std::array<std::byte, 8> bytes{};
  EXPECT_EQ(gpu->read_memory(first, 0, {508, AddressSpace::Local}, bytes), 4);
  EXPECT_EQ(gpu->read_global(0x1000, bytes), 0);

  gpu->write_memory(second, 5, local, bytes_of(1069 + 10));
  gpu->write_memory(first, 0, {4 * 100, AddressSpace::Local}, bytes_of(100 + 20));
  gpu->write_global(report + 8 * 129, bytes_of(40));
  gpu->resume(std::array{first, second}, Motion::run());
  EXPECT_GT(gpu->find_wave(expect_stop(DebugTrap))->dispatch, dispatch.id);
  EXPECT_FALSE(gpu->find_wave(first));
  EXPECT_FALSE(gpu->find_dispatch(dispatch.id));
  EXPECT_THROW(pc(first), Error);
  for (const Wave& wave : gpu->waves()) resume(wave.id);
  EXPECT_EQ(WEXITSTATUS(finish()), 70);
}

TEST_F(GpuContract, MotionsEndWhereTheyShould) {
  start_two_waves();
  gpu->insert_breakpoint(past_trap);
  gpu->insert_breakpoint(past_trap + 4);
  resume(first, Motion::instruction());
  EXPECT_EQ(expect_stop(Arrived), first);
  EXPECT_EQ(pc(first), past_trap + 4);
  resume(second, Motion::through({past_trap, past_trap + 12}));
  EXPECT_EQ(expect_stop(Breakpoint), second);
  gpu->remove_breakpoint(past_trap);
  resume(first, Motion::to({past_trap + 12}));
  EXPECT_EQ(expect_stop(Arrived), first);

  resume(first, Motion::instruction());
  EXPECT_TRUE(gpu->waits_at_barrier(first));
  EXPECT_THAT(gpu->poll(), IsEmpty());
  EXPECT_THROW(pc(first), Error);
  gpu->insert_breakpoint(past_trap + 20);
  resume(second);
  EXPECT_EQ(expect_stop(Arrived), first);
  EXPECT_EQ(pc(first), past_trap + 16);
  EXPECT_EQ(expect_stop(Breakpoint), second);

  gpu->hold();
  resume(second, Motion::to({0}));
  EXPECT_THAT(gpu->poll(), IsEmpty());
  EXPECT_EQ(pc(second), past_trap + 20);
  gpu->release();
  EXPECT_EQ(expect_stop(Exited), second);
  EXPECT_THAT(gpu->waves(), SizeIs(1));
  resume(first);
  EXPECT_EQ(finish(), 0);
}

TEST_F(GpuContract, ChangedCodeIsDecodedAgain) {
  start_two_waves();
  constexpr uint32_t kIllegal = 0xffff'ffff, kNop = 0xbf80'0000;
  gpu->write_global(past_trap + 4, bytes_of(kIllegal));
  resume(first);
  EXPECT_EQ(expect_stop(IllegalInstruction), first);
  EXPECT_EQ(pc(first), past_trap + 4);
  gpu->write_global(past_trap + 4, bytes_of(kNop));
  gpu->resume(std::array{first, second}, Motion::run());
  EXPECT_EQ(finish(), 0);
}

TEST_F(GpuContract, FillsTheDeviceAndStopsEachWaveOnce) {
  start({"3000"});
  std::vector<WaveId> stopped;
  while (stopped.size() < 4096) stopped.push_back(expect_stop(DebugTrap));
  const std::vector<Wave> waves = gpu->waves();
  EXPECT_THAT(waves, SizeIs(gpu->agents()[0].max_waves));
  EXPECT_TRUE(std::ranges::is_sorted(waves, {}, &Wave::id));

  // Holds come at arbitrary moments, and lose or repeat nothing.
  std::set<WaveId> seen(stopped.begin(), stopped.end());
  gpu->resume(stopped, Motion::run());
  while (seen.size() < 12000) {
    const WaveId wave = expect_stop(DebugTrap);
    ASSERT_TRUE(seen.insert(wave).second);
    gpu->hold();
    resume(wave);
    gpu->release();
  }
  EXPECT_EQ(finish(), 0);
}

TEST_F(GpuContract, ExceptionReachesTheRuntimeOnlyWhenDelivered) {
  start_two_waves({"1", "fault"});
  gpu->resume(std::array{first, second}, Motion::run());
  const WaveStop stop = next_stop();
  EXPECT_EQ(stop.reason, MemoryFault);
  EXPECT_EQ(stop.fault_address, 0x1'2345'0000);
  EXPECT_EQ(stop.fault_lanes, first_lanes(64));
  expect_stop(MemoryFault);
  resume(stop.wave);
  EXPECT_EQ(expect_stop(MemoryFault), stop.wave);
  gpu->deliver_exception(stop.wave);
  EXPECT_EQ(WTERMSIG(finish()), SIGABRT);
}

TEST_F(GpuContract, WatchesStopBeforeTheAccessAndEndWithTheirOwners) {
  start_two_waves();
  const Address sum{report_address() + 8 * 129};
  const uint64_t local = read<uint32_t>(first, 0, {report_address()});
  const target::Watch watches[] = {
      {WatchId{1}, sum, 4, false, true},
      {WatchId{2}, {4 * 70, AddressSpace::Local}, 8, true, false, first},
      {WatchId{3}, {local * 64 + 4 * 9, AddressSpace::PrivateWave}, 4, true, true, second}};
  gpu->set_watches(watches);
  resume(first);
  resume(second, Motion::to({0}));

  std::map<WatchId, std::pair<WaveId, LaneMask>> seen;
  for (int i = 0; i < 4; ++i) {
    const WaveStop stop = next_stop();
    ASSERT_THAT(stop.accesses, SizeIs(1));
    seen[stop.accesses[0].watch] = {stop.wave, stop.accesses[0].lanes};
    const int before = read<int>(stop.wave, 0, sum);
    const uint64_t at = pc(stop.wave);
    EXPECT_FALSE(gpu->complete_access(stop.wave));
    EXPECT_GT(pc(stop.wave), at);
    EXPECT_EQ(read<int>(stop.wave, 0, sum) != before, stop.accesses[0].watch == WatchId{1});
    gpu->carry_on({&stop.wave, 1});
  }
  EXPECT_THAT(seen[WatchId{2}], FieldsAre(second, lane_bit(6) | lane_bit(7)));
  EXPECT_THAT(seen[WatchId{3}], FieldsAre(second, lane_bit(9)));
  EXPECT_EQ(expect_stop(Exited), second) << "it keeps its motion";
  gather_until([&] { return watch_events.ended.size() == 2; });

  // The next dispatch uses the same memory, and then the host fetches the sum.
  gpu->set_watches(std::array{watches[1], watches[2]});
  first = expect_stop(DebugTrap);
  second = expect_stop(DebugTrap);
  gpu->set_watches(std::array{watches[1], target::Watch{WatchId{4}, sum + 2, 64, true, false}});
  gpu->resume(std::array{first, second}, Motion::run());
  for (int i = 0; i < 2; ++i) {
    const WaveId wave = expect_stop(Watch);
    gpu->complete_access(wave);
    resume(wave);
  }
  gather_until([&] { return !watch_events.transfers.empty(); });
  const TransferStop copy = watch_events.transfers[0];
  EXPECT_THAT(copy.accesses, ElementsAre(FieldsAre(WatchId{4}, 0, true, false, true)));
  EXPECT_EQ(copy.address, sum.offset + 2);
  gpu->resume_queue(copy.queue);
  EXPECT_EQ(finish(), 0);
}

TEST_F(GpuContract, StoppedAndBarredWavesStandStillAndKeepTheirMotions) {
  start_two_waves();
  const std::array both{first, second};
  gpu->confine({&first, 1});
  gpu->resume(both, Motion::to({past_trap + 20}));
  EXPECT_TRUE(gpu->waits_at_barrier(first));
  EXPECT_FALSE(gpu->is_halted(first));
  EXPECT_EQ(pc(second), past_trap);

  EXPECT_THAT(gpu->stop({&first, 1}), ElementsAre(first));
  EXPECT_THAT(gpu->stop({&first, 1}), IsEmpty());
  gpu->end_confinement();
  EXPECT_EQ(expect_stop(Arrived), second);
  EXPECT_EQ(pc(first), past_trap + 16) << "the barrier has opened, but it has not moved";
  gpu->carry_on({&first, 1});
  EXPECT_EQ(expect_stop(Arrived), first);

  gpu->hold_launches(true);
  gpu->carry_on(both);
  while (gpu->find_wave(first) || gpu->find_wave(second) || gpu->dispatches().empty())
    gather_stops(1);
  EXPECT_THAT(gpu->waves(), IsEmpty());
  gpu->hold_launches(false);
  EXPECT_EQ(finish(), 0);
}

TEST_F(GpuContract, AnotherProcessWaitsToBeAttachedAndGoesOnWhenDetached) {
  gpu->attach(getpid(), client);
  ChildOptions options = program_with({});
  gpu->prepare_environment(options.environment);
  child.emplace(options);
  gather_until([&] { return !client.others.empty(); });
  ASSERT_THAT(client.others, ElementsAre(child->pid()));
  gpu->attach(child->pid(), client);
  gpu->insert_breakpoint(pc(expect_stop(DebugTrap)) + 4);
  gpu->hold();
  gpu->detach();
  EXPECT_EQ(child->wait(), 0);
}

TEST_F(GpuContract, WavesVanishWithTheProcessEvenWhileHeld) {
  start_two_waves();
  gpu->hold();
  child.reset();
  gather_until([&] { return gpu->agents().empty(); });
  EXPECT_THAT(gpu->waves(), IsEmpty());
  EXPECT_THAT(gpu->queues(), IsEmpty());
  resume(first);
  gpu->release();
}

TEST_F(GpuContract, DestructionDoesNotWaitForAnUnansweredRuntime) {
  start({});
  pollfd watched{.fd = gpu->event_fd(), .events = POLLIN};
  ASSERT_EQ(::poll(&watched, 1, 60000), 1);
  gpu.reset();
  EXPECT_NE(child->wait(), 0);
}

TEST(LoaderHook, WaitsForRelocationAndReportsOnlyConsistentChanges) {
  FakeClient client;
  r_debug head{.r_version = 7, .r_brk = 0x4560, .r_state = r_debug::RT_ADD};
  const auto address = reinterpret_cast<uintptr_t>(&head);
  client.symbols["_amdgpu_r_debug"] = address;
  LoaderHook hook(client, [](const auto&) {});
  hook.host_libraries_changed();
  EXPECT_THAT(client.hooks, IsEmpty());

  head.r_brk = address - 0x1000;
  hook.runtime_starting(0);
  hook.runtime_starting(address);
  ASSERT_THAT(client.hooks, SizeIs(1));
  const std::function<void()> hit = client.hooks.find(head.r_brk)->second;

  std::string uri = "file:///" + std::string(600, 'a');
  link_map entry{.l_addr = 0x7000, .l_name = uri.data()};
  head.r_map = &entry;
  hit();
  EXPECT_THAT(client.lists, IsEmpty());
  head.r_state = r_debug::RT_CONSISTENT;
  hit();
  hit();
  head.r_map = nullptr;
  hit();
  EXPECT_THAT(client.lists, ElementsAre(ElementsAre(CodeObject{uri, 0x7000}), IsEmpty()));
}

TEST(LoaderHook, FallsBackOnTheSymbol) {
  FakeClient client;
  const r_debug head{};
  client.symbols = {{"_amdgpu_r_debug", reinterpret_cast<uintptr_t>(&head)},
                    {"_ZN4rocrL19_loader_debug_stateEv", 0x1234}};
  LoaderHook(client, {}).host_libraries_changed();
  EXPECT_EQ(client.hooks.count(0x1234), 1);
}

}  // namespace
}  // namespace wavestep::target
