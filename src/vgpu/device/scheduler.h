#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace wavestep::vgpu {

struct RunningDispatch;
struct Workgroup;

/// In instructions: a fraction of a millisecond.
constexpr uint64_t kTurnBudget = 131072;

/// A stretch of execution on one thread: of one workgroup, or of several new ones in a row.
struct Turn {
  Workgroup* workgroup = nullptr;
  uint64_t budget = 0;   ///< Instructions, over all its waves.
  uint64_t quantum = 0;  ///< Instructions that one wave runs before the next has a go.
  /// If set, picks one of the waves that can run. It alone does, for exactly the quantum.
  std::optional<uint64_t> lot;
};

/// Decides what runs next. It counts instructions and never looks at a clock, so with one thread
/// its choices repeat. Called under the device's lock.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual void begin(const RunningDispatch& /*dispatch*/) {}
  virtual void end(const RunningDispatch& /*dispatch*/) {}

  /// The workgroup has a wave that can run.
  virtual void add(Workgroup& workgroup) = 0;
  virtual void remove(Workgroup& workgroup) = 0;
  virtual size_t waiting() const = 0;

  /// A turn without a workgroup asks for a new one to be started, which `can_start` allows.
  virtual std::optional<Turn> next(bool can_start) = 0;
  virtual void count(uint64_t instructions) = 0;
};

/// Gives turns long enough for most workgroups to finish in their first, with warm caches. Those
/// that do not take turns with each other and with new ones, so that any may wait for any other.
std::unique_ptr<Scheduler> make_round_robin_scheduler();
/// Runs the resident waves in a random order, a few instructions at a time. It needs a device with
/// one thread.
std::unique_ptr<Scheduler> make_seeded_scheduler(uint64_t seed);

}  // namespace wavestep::vgpu
