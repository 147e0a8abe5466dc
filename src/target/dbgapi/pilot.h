#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "support/motion.h"
#include "target/dbgapi/exceptions.h"
#include "target/dbgapi/transfers.h"
#include "target/hit_filter.h"

namespace wavestep::target::dbgapi {

/// Carries out motions, with the three things that the library can do to a wave: let it run, step
/// one instruction, and halt it.
///
/// Nothing here sets a wave going but `start_waves`. Everything else only halts waves and notes
/// what they are to do, so a whole batch of events and requests costs one suspension of the queues.
/// pilot.cpp has the requests, and pilot_events.cpp what becomes of a wave that has halted.
class Pilot {
 public:
  Pilot(Attachment& process, Inventory& inventory, Memory& memory, Watches& watches,
        Transfers& transfers)
      : process_(process),
        inventory_(inventory),
        memory_(memory),
        watches_(watches),
        transfers_(transfers) {}

  void take_events();
  /// Suspends all queues, takes their events and notices the waves that have ended. Gives the rest.
  const std::vector<WaveId>& survey();
  /// Sets every wave going that is halted and may move. Some may stop again on the spot.
  void start_waves();
  bool has_stops() const { return !stops_.empty(); }
  bool has_watch_hits() const;
  std::vector<WaveStop> take_stops() { return std::exchange(stops_, {}); }
  /// Whether a wave's end would be news. The GPU has no event for that of a running wave.
  bool awaits_end() const;

  // As in `Gpu`.
  void resume(std::span<const WaveId> waves, const Motion& motion);
  void carry_on(std::span<const WaveId> waves);
  std::vector<WaveId> stop(std::span<const WaveId> waves);
  void deliver_exception(WaveId wave);
  bool waits_at_barrier(WaveId wave);
  void set_confinement(std::optional<std::set<WaveId>> waves);
  void hold_launches(bool held);
  void insert_breakpoint(uint64_t address);
  void remove_breakpoint(uint64_t address);
  void set_filters(HitFilters::BySite filters) { filters_ = std::move(filters); }

  /// After code has been loaded or unloaded, or launches have been held or let go.
  void guard_kernel_entries();
  /// After the watches have changed.
  void halt_watched_waves();
  /// Until the next `start_waves`. No wave is then in the middle of a step.
  void halt_all();
  /// Lets every wave run, as if there were no debugger.
  void let_go();

  /// Whether it is known to exist, with no need to suspend its queue.
  bool is_in_hand(WaveId wave) const;
  /// Whether it stands still even without a hold.
  bool is_kept(WaveId wave);
  /// The exceptions that waves stand at.
  std::vector<WaveStop> exceptions() const;
  /// Halts it if need be, until the next `start_waves`.
  HaltedWave halted(WaveId wave);
  /// Waves may have moved since `waits_at_barrier` last looked.
  void doubt_barriers() { at_barriers_.reset(); }

 private:
  /// What is known of a wave. One that simply runs has none.
  struct Course {
    /// As the debugger sees it. A wave is abandoned once the runtime has its exception.
    enum class Standing { Live, Stopped, Abandoned };
    /// As the library sees it.
    enum class State { Running, Stepping, Halted };
    /// An instruction that is being stepped.
    struct Step {
      uint64_t origin = 0;
      bool is_at_barrier = false;
      std::optional<abi::DisplacedSteppingId> displacement;
      bool has_lifted_trap = false;
      std::optional<WaveStop> watch_stop;  ///< Due once it is done.
    };

    Standing standing = Standing::Live;
    State state = State::Running;
    Motion motion;
    /// It has come to its pc, and whether that is a reason to stop has yet to be seen.
    bool is_new_here = false;
    bool is_straggler = false;  ///< See `Transfers`.
    Step step;
    std::optional<Exception> exception;
  };
  using Standing = Course::Standing;
  using State = Course::State;

  void halt(std::span<const WaveId> waves);
  void set_motion(Course& course, const Motion& motion);
  bool holds_launches() const { return holds_launches_ || confinement_; }
  bool is_barred(WaveId wave, const Course& course);
  std::set<WaveId> find_waves_at_barriers();

  void on_halt(WaveId id);
  void on_end(WaveId id);
  bool back_up_to_trap(const HaltedWave& wave);
  void look_around(const HaltedWave& wave, Course& course);
  bool is_wanted_at_breakpoint(const HaltedWave& wave, uint64_t pc);
  void report(Course& course, WaveStop stop);
  void start(const HaltedWave& wave, Course& course);

  Attachment& process_;
  Inventory& inventory_;
  Memory& memory_;
  Watches& watches_;
  Transfers& transfers_;

  std::map<WaveId, Course> courses_;
  std::set<WaveId> idle_;  ///< Those that are live and halted.
  std::vector<WaveStop> stops_;
  std::set<uint64_t> breakpoints_;
  HitFilters::BySite filters_;
  std::optional<std::set<WaveId>> confinement_;
  bool holds_launches_ = false;
  std::set<uint64_t> guarded_entries_;
  std::optional<std::set<WaveId>> at_barriers_;
};

}  // namespace wavestep::target::dbgapi
