#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "findings/value_facts.h"
#include "target/gpu_objects.h"

namespace wavestep::target {

/// A point in the GPU's history. Between one moment and the next, either one wave executes one
/// instruction or something outside the waves changes memory.
enum class Moment : uint64_t {};

constexpr Moment next(Moment moment) { return Moment{static_cast<uint64_t>(moment) + 1}; }

enum class Heading { Backward, Forward };

/// The moments from `begin` to `end`, and what happens between them.
struct Period {
  Moment begin{};
  Moment end{};
};

/// One instruction that a wave has executed.
struct Footprint {
  Moment moment{};  ///< Just before it.
  uint64_t pc = 0;
  LaneMask active_lanes = 0;
  unsigned depth = 0;  ///< The calls that the wave was in.
};

struct PastDispatch {
  Dispatch dispatch;
  Period period;  ///< It ends at the present if it is still under way.
};

/// What a copy engine did, or one row of it. Registered memory has the host's addresses here.
/// Copies that the runtime makes with a kernel are dispatches, and those with the CPU are host
/// stores.
struct PastTransfer {
  Moment moment{};  ///< Just before it.
  uint64_t to = 0;
  std::optional<uint64_t> from;  ///< Nothing for a fill.
  uint64_t size = 0;
};

/// Something in history at which a breakpoint or a watch would have stopped the program.
struct Encounter {
  enum class Agent { Wave, Transfer, Host, Debugger };

  /// Just before it. A host store counts as made when the GPU could first have seen it.
  Moment moment{};
  Agent agent = Agent::Wave;
  Wave wave;                            ///< For `Agent::Wave`. It may be one of the runtime's.
  std::vector<WatchedAccess> accesses;  ///< None at a breakpoint.
  std::optional<findings::MadeNan>
      nan;                ///< If those are caught, and the wave is about to make one.
  PastTransfer transfer;  ///< For `Agent::Transfer`.
};

struct RecordingStatus {
  Period kept;
  bool begins_with_program = false;  ///< The GPU did nothing before `kept`.
  bool has_forgotten = false;        ///< The memory limit has cost some history.
  uint64_t instructions = 0;
  uint64_t checkpoints = 0;
  uint64_t memory = 0;  ///< In bytes.
};

/// Capability: the back end can record what the GPU does, and show it as it was.
///
/// In the past, `Gpu` gives the dispatches, waves, registers and memory of that moment, and throws
/// at writes. Breakpoints and watches can be changed. The live GPU stays as it is.
///
/// All but the first five calls need a hold, which has to last until the present is back. They
/// throw `Error` if nothing is recorded, or where a replay differs from the recording.
class Recording {
 public:
  /// Told how far a search has come, every few milliseconds. It may throw, to end the search.
  using Progress = std::function<void(Moment)>;

  virtual ~Recording() = default;

  /// Turning it off forgets the history. If the process has no device yet, it begins with that.
  virtual void set_recording(bool is_on) = 0;
  virtual bool is_recording() const = 0;
  /// It has no effect in the past, which might be what has to go.
  virtual void set_memory_limit(uint64_t bytes) = 0;
  virtual bool is_in_past() const = 0;
  /// Nothing until the GPU is being recorded.
  virtual std::optional<RecordingStatus> status() = 0;

  virtual Moment present() = 0;
  /// The moment that `Gpu` shows.
  virtual Moment now() = 0;
  /// To any moment that is kept, the present included. It takes a few milliseconds at most, and
  /// next to nothing for a short way forward.
  virtual void go_to(Moment moment) = 0;

  // These leave `now` as it is.

  /// In the order in which they began.
  virtual std::vector<PastDispatch> past_dispatches() = 0;
  virtual std::vector<PastTransfer> past_transfers() = 0;
  /// Some of the instructions that a wave executed before `from`, or else from then on, the nearest
  /// first. Ask again for more: it is empty only if there are none.
  virtual std::vector<Footprint> trail(WaveId wave, Moment from, Heading heading) = 0;
  /// The nearest such instruction of any wave but the runtime's.
  virtual std::optional<Encounter> nearest_instruction(Moment from, Heading heading) = 0;
  /// The last write to any byte of `place` that was complete at `before`, whether or not it changed
  /// the value. Of the host's stores only those are known that did. `Watch::reads`, `writes` and
  /// `id` do not matter.
  virtual std::optional<Encounter> last_write(const Watch& place, Moment before,
                                              const Progress& progress) = 0;

  // These may leave `now` at any moment.

  /// Follows a value back through one wave's registers and private memory, to where the wave got
  /// it. If the question is about memory, the first step is the store that put it there.
  virtual std::vector<findings::ValueStep> backtrack(WaveId wave,
                                                     const findings::ValueQuestion& question) = 0;
  /// The last time that the wave's instruction at `pc` touched a byte.
  virtual std::optional<findings::ValueStep> last_access(WaveId wave, uint64_t pc, Address byte,
                                                         const Progress& progress) = 0;

  // For searches with the breakpoints and watches that are set, and with `only`, for one wave's.

  /// The nearest short period, before `from` or else from then on, that may have an encounter.
  virtual std::optional<Period> period_to_search(Moment from, Heading heading,
                                                 std::optional<WaveId> only) = 0;
  /// Goes forward to the next encounter before `until`, or else to `until`. It gives a breakpoint
  /// before a watch of the same instruction, and neither again unless `go_to` is called.
  virtual std::optional<Encounter> go_to_encounter(Moment until, std::optional<WaveId> only) = 0;
};

}  // namespace wavestep::target
