#include "vgpu/device/device.h"

#include <immintrin.h>
#include <pthread.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "support/error.h"
#include "vgpu/device/recorder.h"

namespace wavestep::vgpu {
namespace {

using namespace std::chrono_literals;

// An idle device polls at an eighth of the time that it has been idle, within these bounds.
constexpr wire::Clock::duration kShortestPoll = 20us, kLongestPoll = 5ms;
/// A busy one looks at its queues after this many instructions, or when the doorbell rings.
constexpr uint64_t kInstructionsPerPoll = 32768;
/// Waves that only sleep are waiting for the host, which needs a core.
constexpr size_t kWaitingTurnsPerNap = 32;

/// The lock is held for less time than it takes to fall asleep on it.
void lock_eagerly(std::unique_lock<std::mutex>& lock) {
  for (int tries = 0; tries < 200; ++tries) {
    if (lock.try_lock()) return;
    _mm_pause();
  }
  lock.lock();
}

}  // namespace

void Device::Access::pause() {
  ++device_.pauses_;
  hold();
  release();
  --device_.pauses_;
}

void Device::Access::hold() {
  ++device_.holds_;
  device_.all_idle_.wait(lock_, [&] { return device_.busy_threads_ == 0; });
}

Device::Access::~Access() {
  Device& device = device_;
  if (device.is_held_for_good()) return;
  device.dispatcher_.start_resumed(device.step_runner_);
  const bool has_work =
      device.dispatcher_.has_turns() || device.doorbell_.rings() != device.rings_served_;
  if (has_work && device.sleeping_threads_ != 0) device.doorbell_.ring(1);
}

Device::Device(const Arch& arch, HostGate& gate, DeviceOptions options)
    : machine_(arch, gate),
      doorbell_(gate.doorbell()),
      dispatcher_(
          machine_, options.private_memory,
          options.seed ? make_seeded_scheduler(*options.seed) : make_round_robin_scheduler(),
          std::move(options.listener)),
      step_runner_(machine_) {
  if (options.seed) options.threads = 1;
  try {
    for (unsigned i = 0; i < options.threads; ++i) threads_.emplace_back([this] { work(); });
  } catch (const std::system_error& error) {
    shut_down();
    fail("Cannot start the virtual GPU's threads: {}.", error.what());
  }
}

Device::~Device() { shut_down(); }

void Device::shut_down() {
  {
    Access state = access();
    state.pause();
    is_shut_down_ = true;
    for (const QueueStatus& queue : state->queues()) state->destroy_queue(queue.driver_id);
  }
  doorbell_.ring();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void Device::expect_work() {
  const Lock lock(mutex_);
  has_worked_ = true;
  if (sleeping_threads_ != 0 && next_poll_ > wire::now() + 8 * kShortestPoll) doorbell_.ring(1);
}

bool Device::map(const Mapping& mapping) {
  if (!machine_.memory.map(mapping)) return false;
  const Access state = access();
  if (machine_.observer) machine_.observer->mapped(mapping);
  if (machine_.recorder) machine_.recorder->mapped(mapping);
  return true;
}

void Device::unmap(uint64_t address) {
  const std::optional<Mapping> mapping = machine_.memory.mapping_at(address);
  Access state = access();
  state.pause();
  if (mapping && machine_.recorder) machine_.recorder->before_unmapping(*mapping);
  machine_.memory.unmap(address);
  if (mapping && mapping->is_executable) machine_.code.invalidate();
  if (mapping && machine_.observer) machine_.observer->unmapped(*mapping);
}

void Device::work() {
  pthread_setname_np(pthread_self(), "virtual-gpu");
  TurnRunner runner(machine_);
  Lock lock(mutex_);
  while (true) {
    const uint32_t rings = doorbell_.rings();
    if (is_shut_down_) return;
    bool has_worked = false;
    if (may_work() && (rings != rings_served_ || executed_since_serving_ >= kInstructionsPerPoll ||
                       !dispatcher_.has_turns())) {
      rings_served_ = rings;
      has_worked = serve_queues(lock);
    }
    if (may_work()) has_worked |= run_turn(lock, runner);
    has_worked_ |= has_worked;

    const bool waves_only_wait =
        waiting_turns_ > kWaitingTurnsPerNap + dispatcher_.waiting_workgroups();
    if (!is_shut_down_ && (!has_worked || waves_only_wait)) sleep(lock, rings);
  }
}

template <class Work>
void Device::run_unlocked(Lock& lock, Work work) {
  const bool needs_help = sleeping_threads_ != 0 && !machine_.recorder && waiting_turns_ == 0 &&
                          dispatcher_.has_turns();
  ++busy_threads_;
  lock.unlock();
  if (needs_help) doorbell_.ring(1);
  work();
  lock_eagerly(lock);
  if (--busy_threads_ == 0 && holds_ != 0) all_idle_.notify_all();
}

bool Device::serve_queues(Lock& lock) {
  executed_since_serving_ = 0;
  bool served = dispatcher_.serve_aql_queues();
  const std::vector<SdmaQueue*> copy_queues = dispatcher_.borrow_copy_queues();
  if (copy_queues.empty()) return served;
  run_unlocked(lock, [&] {
    for (SdmaQueue* const queue : copy_queues) served |= queue->advance();
  });
  dispatcher_.return_copy_queues();
  return served;
}

bool Device::run_turn(Lock& lock, TurnRunner& runner) {
  const std::optional<Turn> turn = dispatcher_.begin_turn();
  if (!turn) return false;
  TurnOutcome outcome;
  run_unlocked(lock, [&] { outcome = runner.run(*turn, holds_); });
  executed_since_serving_ += outcome.executed;
  waiting_turns_ = outcome.is_waiting ? waiting_turns_ + 1 : 0;
  if (dispatcher_.end_turn(*turn->workgroup, outcome.executed)) {
    executed_since_serving_ = kInstructionsPerPoll;  // Its queue has a next packet.
  }
  return true;
}

void Device::sleep(Lock& lock, uint32_t rings_seen) {
  const wire::Clock::time_point time = wire::now();
  if (std::exchange(has_worked_, false)) idle_since_ = time;
  waiting_turns_ = 0;
  executed_since_serving_ = kInstructionsPerPoll;

  wire::Clock::time_point deadline =
      time + std::clamp((time - idle_since_) / 8, kShortestPoll, kLongestPoll);
  if (machine_.recorder && busy_threads_ != 0) deadline = wire::kNever;  // That one does it all.
  if (next_poll_ <= deadline) deadline = wire::kNever;  // Another thread will look in time.
  next_poll_ = std::min(next_poll_, deadline);

  ++sleeping_threads_;
  lock.unlock();
  doorbell_.wait(rings_seen, deadline);
  lock.lock();
  --sleeping_threads_;
  if (next_poll_ == deadline) next_poll_ = wire::kNever;
}

}  // namespace wavestep::vgpu
