// The driver's debug interface, with this process as both the runtime and the debugger. The real
// library meets it in the end-to-end tests.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>

#include <future>
#include <random>

#include "context_save/reader.h"
#include "unit/virtual_gpu/client.h"

namespace wavestep::vgpu {
namespace {

namespace cs = context_save;
using enum wire::DebugOperation;
using Arguments = wire::DebugTrapArguments;
using cs::StopCause;
using wire::Exception;

constexpr cs::Family kFamily = cs::Family::Cdna2;
constexpr uint32_t kBreak = 0xbf92'0001, kBarrier = 0xbf8a'0000, kNop = 0xbf80'0000;
constexpr uint32_t kClearV1 = 0x7e02'0280, kSevenToV2 = 0x7e04'0287;
/// global_atomic_add v1, v2, s[0:1]
constexpr uint32_t kAddLow = 0xdd08'8000, kAddHigh = 0x0000'0201;

class DebugTrap : public Aql {
 protected:
  ~DebugTrap() override { process.debug_target->end(); }

  int64_t ask(Arguments& arguments, ByteSpan buffer = {}) {
    DebugRequest request{.head = {.arguments = arguments},
                         .buffer = {buffer.begin(), buffer.end()},
                         .written = std::exchange(written, {})};
    if (arguments.op == Enable) {
      std::array<int, 2> ends{};
      EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
      news.reset(ends[0]);
      request.notifier.reset(ends[1]);
    }
    const int64_t result = process.debug_target->serve(request);
    arguments = request.head.arguments;
    std::ranges::copy(request.buffer, buffer.begin());
    return result;
  }
  int64_t ask(Arguments&& arguments, ByteSpan buffer = {}) { return ask(arguments, buffer); }

  int64_t enable() { return ask({.op = Enable, .enable = {.exception_mask = ~uint64_t{0}}}); }
  int enable_runtime() {
    return ioctl(wire::kRuntimeEnable, wire::RuntimeEnableArguments{.r_debug = 8, .mode_mask = 1});
  }

  void attach() {
    ASSERT_EQ(enable_runtime(), 0);
    open_queue();
    ASSERT_EQ(enable(), 0);
  }

  /// Waits for news, and clears it.
  wire::ExceptionMask next_exceptions() {
    Arguments query{.op = QueryDebugEvent};
    for (char byte = 0;;) {
      query.event.exception_mask = ~uint64_t{0};
      if (ask(query) == 0) return query.event.exception_mask;
      pollfd readable{.fd = news.get(), .events = POLLIN};
      if (poll(&readable, 1, 60'000) != 1 || read(news.get(), &byte, 1) != 1) return 0;
    }
  }

  /// Gives the id as the driver has marked it.
  uint32_t change_queue(Arguments arguments, uint32_t id) {
    const int64_t count = ask(arguments, writable_bytes_of(id));
    EXPECT_EQ(count, id < wire::kQueueError ? 1 : 0);
    return id;
  }
  uint32_t try_suspend(uint32_t id) {
    return change_queue({.op = SuspendQueues, .suspend = {.exception_mask = 0x3f, .num_queues = 1}},
                        id);
  }
  void resume() {
    EXPECT_EQ(change_queue({.op = ResumeQueues, .resume = {.num_queues = 1}}, 0), 0);
  }

  std::vector<cs::SavedWave> saved_waves() {
    const cs::SavedWaves saved =
        cs::read_waves(kFamily, AddressRange{0, kSaveAreaSize} + save_area.address,
                       std::bind_front(&MemoryMap::read, &memory));
    EXPECT_EQ(saved.problem, "");
    return saved.waves;
  }

  /// Suspends the queue when so many waves have stopped.
  std::vector<cs::SavedWave> await_stops(size_t count) {
    std::vector<cs::SavedWave> waves;
    const auto is_stopped = [](const cs::SavedWave& wave) { return wave.cause != StopCause::None; };
    EXPECT_TRUE(eventually([&] {
      resume();
      EXPECT_EQ(try_suspend(0), 0);
      waves = saved_waves();
      return std::cmp_equal(std::ranges::count_if(waves, is_stopped), count);
    }));
    return waves;
  }

  void write(uint64_t address, ByteView data) {
    memory.write(address, data);
    written.push_back(AddressRange{0, data.size()} + address);
  }

  void store(const cs::SavedWave& wave) {
    Bytes bytes(wave.record.scalars().size());
    cs::encode_registers(kFamily, wave.record.shape, wave.registers, bytes);
    write(wave.record.scalars().begin, bytes);
  }

  void let_go(cs::SavedWave wave, uint32_t mode = 0) {
    wave.registers.status &= ~cs::kStatusHalt;
    wave.registers.mode = (wave.registers.mode & ~cs::kModeSingleStep) | mode;
    wave.registers.temporaries.words[6] &= ~(1U << 30);
    store(wave);
  }

  /// Gives the address of the code. The kernel's argument pointer leads to `sum`.
  uint64_t launch(const std::array<uint32_t, 8>& code, uint32_t workgroups = 1, uint16_t size = 1) {
    Packet packet = dispatch_of(code);
    packet.workgroup_size_x = size;
    packet.grid_size_x = workgroups * size;
    packet.kernarg_address = reinterpret_cast<void*>(sum.address);
    submit(packet);
    return packet.kernel_object + offsetof(Kernel, code);
  }

  MemoryMap& memory = process.device->machine().memory;
  Shared<uint32_t> sum = make<uint32_t>();
  UniqueFd news;
  std::vector<AddressRange> written;
};

TEST_F(DebugTrap, TheRuntimeWaitsUntilTheDebuggerHasSeenItStart) {
  ASSERT_EQ(enable(), 0);
  std::future<int> started = std::async(std::launch::async, [&] { return enable_runtime(); });
  wire::RuntimeInfo runtime{};
  ASSERT_TRUE(eventually([&] {
    return ask({.op = QueryExceptionInfo, .exception_info = {1, sizeof runtime, 0, 48, 0}},
               writable_bytes_of(runtime)) == 0;
  }));
  EXPECT_EQ(runtime.r_debug, 8);
  EXPECT_EQ(next_exceptions(), mask_of(Exception::Runtime));
  EXPECT_EQ(started.wait_for(0s), std::future_status::timeout);
  EXPECT_EQ(ask({.op = SendRuntimeEvent, .event = {mask_of(Exception::Runtime)}}), 0);
  EXPECT_EQ(started.get(), 0);

  open_queue();
  EXPECT_EQ(try_suspend(0), wire::kQueueInvalid) << "while it is new";
  wire::QueueEntry entry{};
  Arguments snapshot{.op = GetQueueSnapshot,
                     .snapshot = {mask_of(Exception::QueueNew), 1, 1, sizeof entry}};
  EXPECT_EQ(ask(snapshot, writable_bytes_of(entry)), 0);
  EXPECT_EQ(entry.exception_status, mask_of(Exception::QueueNew));
  EXPECT_EQ(entry.ctx_save_restore_address, save_area.address);
  EXPECT_EQ(try_suspend(0), 0);

  std::future<int> destroyed = std::async(std::launch::async, [&] {
    return ioctl(AMDKFD_IOC_DESTROY_QUEUE, kfd_ioctl_destroy_queue_args{});
  });
  EXPECT_TRUE(eventually([&] { return try_suspend(0) == wire::kQueueInvalid; }));
  EXPECT_EQ(destroyed.wait_for(0s), std::future_status::timeout);
  resume();
  EXPECT_EQ(destroyed.get(), 0);
  EXPECT_EQ(next_exceptions(), mask_of(Exception::QueueDelete));
}

TEST_F(DebugTrap, RefusesWhatTheKernelRefuses) {
  EXPECT_EQ(ask({.op = QueryDebugEvent}), -EINVAL);
  ASSERT_EQ(enable(), 0);
  EXPECT_EQ(enable(), -EALREADY);
  EXPECT_EQ(ask({.op = SetWaveLaunchMode}), -EPERM) << "without a runtime";
  EXPECT_EQ(ask({.op = Disable}), 0);

  attach();
  EXPECT_EQ(enable_runtime(), EBUSY);
  EXPECT_EQ(ask({.op = wire::DebugOperation{15}}), -EINVAL);
  EXPECT_EQ(ask({.op = QueryDebugEvent}), -EAGAIN);
  EXPECT_EQ(ask({.op = QueryExceptionInfo, .exception_info = {1, 0, 0, 2}}), -ENODATA);
  EXPECT_EQ(ask({.op = SetWaveLaunchMode, .launch_mode = wire::LaunchMode{2}}), -EINVAL);
  EXPECT_EQ(
      ask({.op = SetWaveLaunchOverride, .launch_override = {.support_request_mask = 1 << 30}}),
      -EACCES);
  EXPECT_EQ(ask({.op = SuspendQueues, .suspend = {.num_queues = 1}}), -EFAULT);
  EXPECT_EQ(try_suspend(5), 5 | wire::kQueueInvalid);
  const auto watch = [&](unsigned gpu) {
    return ask({.op = SetAddressWatch, .set_watch = {.gpu_id = gpu_id_of(gpu)}});
  };
  for (int i = 0; i < 4; ++i) EXPECT_EQ(watch(0), 0);
  EXPECT_EQ(watch(0), -ENOMEM);
  EXPECT_EQ(watch(1), 0);
  EXPECT_EQ(watch(2), -ENODEV);
  EXPECT_EQ(ask({.op = ClearAddressWatch, .clear_watch = {gpu_id_of(1), 1}}), -EINVAL);
  process.debug_target->end();
  EXPECT_EQ(ask({.op = QueryDebugEvent}), -ESRCH);
}

TEST_F(DebugTrap, WavesKeepWhatWasWrittenToThemWhileOthersComeAndGo) {
  attach();
  constexpr uint32_t kWorkgroups = 20, kWaves = 2 * kWorkgroups;
  const uint64_t code =
      launch({kClearV1, kSevenToV2, kBreak, kAddLow, kAddHigh, kEnd}, kWorkgroups, 65);
  EXPECT_EQ(next_exceptions(), mask_of(Exception::WaveTrap));

  // The area has room for 12 workgroups. Each wave is made to add its number, in lane 0 alone.
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): it is to repeat.
  std::vector<unsigned> left(kWorkgroups, 2);
  for (uint32_t ended = 0; ended < kWaves; ++ended) {
    size_t resident = 0;
    for (unsigned i = 0, groups = 0; i < kWorkgroups && groups < 12; ++i) {
      resident += left[i];
      groups += left[i] != 0 ? 1 : 0;
    }
    std::vector<cs::SavedWave> waves;
    ASSERT_TRUE(eventually([&] { return (waves = await_stops(resident)).size() == resident; }));
    for (cs::SavedWave& wave : waves) {
      const cs::Origin origin = wave.registers.temporaries.origin(kFamily).value_or(cs::Origin{});
      const uint32_t number = 1 + 2 * origin.workgroup[0] + origin.wave_in_workgroup;
      const uint64_t v2 = wave.record.vectors().begin + 2 * uint64_t{wave.record.row_size()};
      uint32_t value = 0;
      memory.read(v2, writable_bytes_of(value));
      ASSERT_EQ(wave.cause, StopCause::Breakpoint);
      ASSERT_EQ(wave.registers.pc, code + 12);
      const uint64_t id = wave.registers.temporaries.wave_id();
      ASSERT_EQ(value, id == 0 ? 7 : number);
      if (id != 0) continue;
      wave.registers.temporaries.set_wave_id(number);
      wave.registers.exec = 1;
      store(wave);
      write(v2, bytes_of(number));
    }
    const cs::SavedWave& chosen = waves[random() % waves.size()];
    --left[(chosen.registers.temporaries.wave_id() - 1) / 2];
    let_go(chosen);
  }
  resume();
  ASSERT_TRUE(drains());
  EXPECT_EQ(*sum, kWaves * (kWaves + 1) / 2);
}

TEST_F(DebugTrap, AStepOverABarrierWaitsForTheOtherWave) {
  attach();
  EXPECT_EQ(ask({.op = SetWaveLaunchMode, .launch_mode = wire::LaunchMode::SingleStep}), 0);
  const uint64_t code = launch({kNop, kBarrier, kNop, kEnd}, 1, 128);
  std::vector<cs::SavedWave> waves = await_stops(2);
  EXPECT_EQ(waves[0].registers.pc, code + 4);
  let_go(waves[0], cs::kModeSingleStep);
  waves = await_stops(1);
  EXPECT_NE(waves[0].registers.status & cs::kStatusInBarrier, 0);
  let_go(waves[1]);
  ASSERT_TRUE(eventually([&] { return (waves = await_stops(1)).size() == 1; }));
  EXPECT_EQ(waves[0].cause, StopCause::Debugger);
  EXPECT_EQ(waves[0].registers.pc, code + 8);
}

TEST_F(DebugTrap, AWatchCoversItsBlockAndTrapsAfterTheAccess) {
  attach();
  const auto watch = [&](wire::WatchMode mode, uint64_t offset) {
    return ask(
        {.op = SetAddressWatch, .set_watch = {sum.address + offset, mode, ~3U, gpu_id_of(0)}});
  };
  EXPECT_EQ(watch(wire::WatchMode::Read, 0), 0);
  EXPECT_EQ(watch(wire::WatchMode::Atomic, 60), 0);
  EXPECT_EQ(watch(wire::WatchMode::All, 64), 0);
  const std::array<uint32_t, 8> kernel{kClearV1, kSevenToV2, kAddLow, kAddHigh, kEnd};
  launch(kernel);
  ASSERT_TRUE(drains()) << "the trap is not enabled yet";

  EXPECT_EQ(ask({.op = SetWaveLaunchOverride, .launch_override = {{}, 1 << 7, 1 << 7}}), 0);
  const uint64_t code = launch(kernel);
  const cs::SavedWave wave = await_stops(1).at(0);
  EXPECT_EQ(wave.cause, StopCause::Watch);
  EXPECT_EQ(wave.registers.trap_status, cs::trap_of_watch(1));
  EXPECT_EQ(wave.registers.pc, code + 16);
  EXPECT_EQ(wave.registers.temporaries.origin(kFamily), cs::Origin{.packet_slot = 1});
  EXPECT_EQ(*sum, 14);
}

TEST_F(DebugTrap, AViolationReachesTheRuntimeOnlyWhenItIsSent) {
  attach();
  kfd_event_data fault{.event_id = create_event(KFD_IOC_EVENT_MEMORY)};
  sum.address = kUnmapped;
  launch({kClearV1, kAddLow, kAddHigh, kEnd});
  const wire::ExceptionMask first = next_exceptions();
  EXPECT_EQ(first | next_exceptions(),
            mask_of(Exception::WaveMemoryViolation) | mask_of(Exception::DeviceMemoryViolation));
  EXPECT_EQ(await_stops(1).at(0).cause, StopCause::MemoryViolation);
  EXPECT_EQ(wait(fault, 0s), Outcome::TimedOut);
  EXPECT_EQ(ask({.op = SendRuntimeEvent,
                 .event = {mask_of(Exception::DeviceMemoryViolation), gpu_id_of(0)}}),
            0);
  ASSERT_EQ(wait(fault), Outcome::Complete);
  EXPECT_EQ(fault.memory_exception_data.va, kUnmapped);
}

TEST_F(DebugTrap, TheProgramFinishesRightlyWhenItsDebuggerDies) {
  attach();
  EXPECT_EQ(ask({.op = SetWaveLaunchMode, .launch_mode = wire::LaunchMode::Halt}), 0);
  const uint64_t code = launch({kClearV1, kSevenToV2, kAddLow, kAddHigh, kEnd}, 3);
  std::vector<cs::SavedWave> waves;
  ASSERT_TRUE(eventually([&] { return (waves = await_stops(0)).size() == 3; }));
  DebugRequest plant{.head = {.verb = DebugRequest::Verb::WriteMemory, .address = code + 4},
                     .buffer = to_bytes(kBreak)};
  ASSERT_EQ(process.debug_target->serve(plant), 4);

  // One wave stays halted at launch, one at the breakpoint, and one after a displaced step.
  let_go(waves[0]);
  let_go(waves[1]);
  waves = await_stops(2);
  cs::SavedWave displaced = *std::ranges::find(waves, StopCause::Breakpoint, &cs::SavedWave::cause);
  displaced.registers.pc = save_area.address + kSaveAreaSize;
  save_area->debugger_memory = {kSevenToV2, kAbort};
  let_go(displaced, cs::kModeSingleStep);
  await_stops(2);

  process.debug_target->abandon();
  ASSERT_TRUE(drains());
  EXPECT_EQ(*sum, 21);
}

TEST_F(DebugTrap, SavesTheWavesOfAProcessWithoutADebugger) {
  open_queue();
  const uint64_t code = launch({kSevenToV2, kAbort});
  ASSERT_TRUE(eventually([&] { return inactive->value != 0; }));
  const DebugSnapshot snapshot = process.save_waves();
  EXPECT_EQ(snapshot.devices.size(), 2);
  EXPECT_EQ(snapshot.queues.at(0).ctx_save_restore_area_size, kSaveAreaSize);
  const cs::SavedWave wave = saved_waves().at(0);
  EXPECT_EQ(wave.cause, StopCause::Abort);
  EXPECT_EQ(wave.registers.pc, code + 4);
}

}  // namespace
}  // namespace wavestep::vgpu
