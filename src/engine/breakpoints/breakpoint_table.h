#pragma once

#include <functional>
#include <map>

#include "engine/breakpoints/breakpoint.h"
#include "engine/breakpoints/hip_errors.h"
#include "engine/inspect/surroundings.h"
#include "engine/observer.h"
#include "engine/process/sites.h"
#include "engine/watch/watch_sites.h"

namespace wavestep::findings {
struct MadeNan;
}

namespace wavestep::engine {

inline constexpr std::string_view kNansNeedVirtualGpu =
    "Only the virtual GPU can catch NaNs. Start Wavestep with --gpu=virtual --backend=direct.";

/// The user's breakpoints, catchpoints and watchpoints. They outlive processes; after every change,
/// to them or to the loaded code, the sites of the running process are made to match.
///
/// A hit is judged in two stages, because a thousand waves can arrive while one is being reported.
/// `test` runs when the thread arrives, and `confirm` when its turn comes.
class BreakpointTable {
 public:
  BreakpointTable(const Surroundings& surroundings, Observer& observer)
      : surroundings_(surroundings), observer_(observer) {}

  /// Throws if the condition makes sense at none of its locations, or if none can be planted.
  const Breakpoint& add(std::optional<Resolver> resolver, BreakpointOptions options);
  /// The names in the condition are those of `view`.
  const Breakpoint& add(Watchpoint watch, BreakpointOptions options, const View& view);
  void remove(int number);
  void set_enabled(int number, bool is_enabled);
  void set_condition(int number, std::string condition, const View& view);

  /// Throws if there is none.
  Breakpoint& get(int number);
  const std::map<int, Breakpoint>& all() const { return breakpoints_; }

  /// A new process starts the hit counts afresh.
  void process_started(Sites& sites, WatchSites& watch_sites);
  /// It has executed another program, or another process has taken its place.
  void process_replaced();
  void process_ended();
  void code_changed();

  /// The breakpoints that want a halted thread to stop where it is. Prints for `dprintf`.
  std::vector<BreakpointHit> test(const Thread& thread);
  /// The catchpoints of one kind that want the thread to stop for a fork or an exec.
  std::vector<BreakpointHit> test_process_event(const Thread& thread, Breakpoint::Kind kind,
                                                std::string description);
  /// The catchpoints that want a wave to stop where it is about to make a NaN.
  std::vector<BreakpointHit> test_nan(const Thread& wave, const findings::MadeNan& nan);
  bool catches_nans() const;
  /// Drops the hits that the user has since lost interest in, and counts the rest.
  std::vector<BreakpointHit> confirm(const Thread& thread, std::vector<BreakpointHit> hits);
  /// Whether any of the hits has an enabled breakpoint that applies to the thread.
  bool still_wants(const Thread& thread, const std::vector<BreakpointHit>& hits) const;
  /// Counts hits that will never be reported. Gives whether any of them still had a breakpoint.
  bool pass(const Thread& thread, const std::vector<BreakpointHit>& hits);

  // Watchpoints, in watching.cpp.

  /// Takes in what the debugger itself has written, which is no news to the user.
  void before_resume();
  /// A wave is about to make an access, so the old values can be had exactly.
  void before_access(const std::vector<Touch>& touches);
  /// The watchpoints that want to report an access. `thread` is halted, or else null.
  std::vector<BreakpointHit> test_access(const Thread* thread, const std::vector<Touch>& touches);
  /// Keeps the pieces of a copy until the host thread has returned from the call that makes it.
  void defer_access(pid_t thread, uint64_t return_address, std::string call,
                    const std::vector<Touch>& touches);
  /// Deals with the watchpoints whose thread or workgroup has ended.
  void owners_ended();
  /// The threads that have a watched value in registers.
  std::vector<Thread> single_stepped_threads() const;
  uint64_t watch_generation() const { return watch_sites_->generation(); }

  // In the GPU's past, in revisiting.cpp.

  /// Sets aside what is known of the live dispatches, until `return_to_present`.
  void leave_present();
  void return_to_present();
  /// The GPU is shown at another moment, which is no news to a watchpoint.
  void moment_changed();
  /// Like `test`, but it neither counts nor prints. Only going forward does a frame end.
  std::vector<BreakpointHit> test_in_past(const Thread& wave, bool is_going_forward);
  /// For an access that is about to be made, which `pass` does. As in GDB, conditions are tested
  /// where the user will be, before it, and reports go from the later value to the earlier.
  std::vector<BreakpointHit> test_access_in_reverse(const Thread* thread,
                                                    const std::vector<Touch>& touches,
                                                    const std::function<void()>& pass);

 private:
  struct DeferredAccess {
    uint64_t return_address = 0;
    std::string call;
    std::vector<Touch> touches;
  };

  void resolve(Breakpoint& breakpoint);
  void check_condition(const Breakpoint& breakpoint, const std::string& condition);
  bool is_for(const Breakpoint& breakpoint, const Thread* thread) const;
  std::optional<BreakpointHit> test(Breakpoint& breakpoint, const Thread& thread);
  void test_condition(Breakpoint& breakpoint, const Thread& thread, BreakpointHit& hit,
                      std::optional<values::Expression>& parsed);
  std::vector<BreakpointHit> test_catchpoints(const Thread& thread, Breakpoint::Kind kind,
                                              const BreakpointHit& event);
  void test_hip_return(const Thread& thread, std::vector<BreakpointHit>& hits);
  void print(const Breakpoint& breakpoint, const Thread& thread, const BreakpointHit& hit);
  /// False if the hit is to be ignored.
  bool count(Breakpoint& breakpoint, const Thread& thread);

  // In planting.cpp.
  std::vector<Sites::Site> plant();
  void plant_or_warn();
  target::HitFilter filter_for(const Breakpoint& breakpoint, BreakpointLocation& location);
  /// Adds to one of the sets of dispatches whose further waves are to pass.
  void pass_dispatch(std::set<target::DispatchId>& passed, target::DispatchId dispatch);
  bool rules_out_dispatch(const Breakpoint& breakpoint, BreakpointLocation& location,
                          const Thread& wave);

  // In watching.cpp.
  void arm();
  void resample_all();
  std::optional<BreakpointHit> test_watch(Breakpoint& breakpoint, const Thread* thread,
                                          const Touch& touch);
  /// Takes out of `hit` the lanes for which the condition is false. Gives whether it holds for any.
  bool test_watch_condition(Breakpoint& breakpoint, const Thread* thread, BreakpointHit& hit);
  std::optional<BreakpointHit> test_watch_on_arrival(Breakpoint& breakpoint, const Thread& thread);
  void test_deferred_access(const Thread& thread, std::vector<BreakpointHit>& hits);
  template <class Survives>
  void drop_watchpoints_unless(Survives survives);

  const Surroundings& surroundings_;
  Observer& observer_;
  Sites* sites_ = nullptr;
  WatchSites* watch_sites_ = nullptr;
  std::map<int, Breakpoint> breakpoints_;
  int next_number_ = 1;
  std::set<uint64_t> unplantable_;         ///< Those that the user has been warned of.
  std::map<int, std::string> watch_gaps_;  ///< Likewise.

  HipCallsInFlight hip_calls_;
  std::map<pid_t, DeferredAccess> deferred_;
  uint64_t writes_seen_ = 0;
  std::map<int, std::set<target::DispatchId>> served_in_present_;
};

bool is_worth_reporting(Breakpoint::Kind kind, const Touch& touch, bool has_changed);

/// What a watchpoint's report has to add to its accessor, if the touch behind it is only suspected.
std::string doubt_about(const BreakpointHit& hit, const std::vector<Touch>& touches);

}  // namespace wavestep::engine
