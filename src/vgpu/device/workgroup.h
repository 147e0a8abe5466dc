#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "support/motion.h"
#include "vgpu/device/attachments.h"
#include "vgpu/device/launch.h"
#include "vgpu/device/supervision.h"
#include "vgpu/isa/interpreter.h"

namespace wavestep::vgpu {

/// A wave that waits at a barrier has its pc this far past the instruction.
constexpr uint64_t kBarrierSize = 4;

enum class WaveEventKind {
  Breakpoint,
  Watch,
  Arrived,  ///< Its course is complete.
  Exited,   ///< It ended on a course.
  DebugTrap,
  Finding,  ///< A check objects to its next instruction.
  // The rest are exceptions.
  MemoryFault,
  ApertureViolation,
  IllegalInstruction,
  UnimplementedInstruction,
  ArithmeticException,
  Abort,
  OtherTrap,
};

struct WaveEvent {
  uint64_t wave = 0;
  WaveEventKind kind = WaveEventKind::Breakpoint;
  uint64_t pc = 0;
  uint64_t kernel_entry = 0;
  Fault fault;
  std::vector<WatchHit> hits;

  bool is_exception() const { return kind >= WaveEventKind::MemoryFault; }
};

/// A wave on the device.
struct ResidentWave {
  enum class Phase : uint8_t { Ready, AtBarrier, Stopped, Ended };
  /// What a debugger may rely on. It lags behind the phase until the workgroup's turn is over. A
  /// wave that the debugger stopped keeps its phase, so a barrier may open for it meanwhile.
  enum class Standing : uint8_t { Live, Stopped, Failed, Gone };

  // These belong to the thread that runs the workgroup's turn, except while the wave is stopped.
  WaveState state;
  Phase phase = Phase::Ready;
  /// Neither a breakpoint nor its course is to stop it before its next instruction.
  bool is_leaving = false;
  std::shared_ptr<const Motion> course;  ///< Null while it only runs.
  std::optional<WaveEvent> event;        ///< Why it stopped or, on a course, ended.

  Standing standing = Standing::Live;
};

struct RunningDispatch;

struct Workgroup {
  RunningDispatch* dispatch = nullptr;
  uint64_t index = 0;  ///< Within the dispatch.
  WorkgroupPlace place;
  unsigned private_slot = 0;
  std::vector<ResidentWave> waves;
  Bytes lds;
  TransferHits hits;        ///< Of this turn, in one of the runtime's kernels.
  Attachments attachments;  ///< They stay when this object becomes another workgroup.

  /// A new workgroup is not yet among the resident ones, so nobody else knows of it. If it ends in
  /// its first turn, its thread makes it the next one, up to this index.
  uint64_t batch_end = 0;
  bool is_listed = false;

  bool is_prepared = false;  ///< Its waves have their first registers.
  bool has_run = false;
  bool is_observed = false;   ///< The observer has been told that it began.
  bool has_turn = false;      ///< A thread is running it.
  bool is_scheduled = false;  ///< It waits in the scheduler.

  uint64_t id() const { return wave_id(0); }
  uint64_t wave_id(unsigned wave) const;
  /// Whether a confinement leaves the wave out.
  bool is_barred(unsigned wave) const;
  bool can_run(unsigned wave) const;
  bool has_ended() const;
  /// Makes it the dispatch's workgroup `number`, with waves that are yet to be prepared.
  void become(uint64_t number);
  /// Put off until the first turn, so that it happens outside the device's lock.
  void prepare();
  /// Gives a wave an event, during a turn.
  WaveEvent& stop(unsigned wave, WaveEventKind kind);
  /// Does nothing to a wave that has an event already. One at a barrier steps back onto it.
  void stop_for_finding(unsigned wave);
};

/// A dispatch that has begun and not finished.
struct RunningDispatch {
  /// The `Workgroup::id` for one of its waves.
  uint64_t workgroup_of(uint64_t wave) const {
    return wave - (wave - first_wave) % launch.waves_per_workgroup();
  }

  uint64_t id = 0;
  uint64_t queue = 0;
  uint64_t ring = 0;  ///< The queue's.
  unsigned gpu = 0;
  Launch launch;
  const Supervision* supervision = nullptr;
  /// Waves are numbered by their place in the grid, so ids do not depend on the order of events.
  uint64_t first_wave = 0;
  /// The runtime's own kernels never stop. They report watches as a whole, as copies do.
  bool belongs_to_runtime = false;
  TransferHits hits;
  Attachments attachments;

  std::vector<AddressRange> unstarted;              ///< Indexes of workgroups. The lowest are last.
  uint64_t batch_size = 1;                          ///< How many of them seem to fit in a turn.
  unsigned occupied_slots = 0;                      ///< By resident workgroups and new ones.
  std::deque<std::unique_ptr<Workgroup>> resident;  ///< In ascending order of index.
  std::vector<std::unique_ptr<Workgroup>> starting;  ///< In their first turn.
  AddressRange private_memory;
  unsigned private_slots = 0;  ///< The number of workgroups that it has room for.
  std::vector<unsigned> freed_slots;
};

}  // namespace wavestep::vgpu
