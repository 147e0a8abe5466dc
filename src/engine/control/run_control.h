#pragma once

#include <deque>
#include <optional>

#include "engine/breakpoints/breakpoint_table.h"
#include "engine/control/controller.h"
#include "engine/control/gathering.h"
#include "engine/control/signals.h"
#include "engine/control/stop.h"
#include "engine/process/loader_watch.h"

namespace wavestep::engine {

/// Runs one process in all-stop mode: the one event loop for host threads and waves.
///
/// Every event is triaged as it arrives. Most are dealt with on the spot (hooks, false conditions,
/// the next motion of a step) while everything else keeps running. The rest become `Stop`s, which
/// queue; their threads stand still until their turn. Reporting one holds the host and the GPU.
///
/// While a wave is being stepped, the stops of all other threads keep waiting, so that the step
/// ends in the wave where it began.
class RunControl final : public CallRunner {
 public:
  struct Parts {
    Process& process;
    Sites& sites;
    LoaderWatch& loaders;
    BreakpointTable& breakpoints;
    const SignalPolicy& signals;
    Observer& observer;
    int interrupt_fd;  ///< An eventfd. Writing to it stops the program.
  };

  /// The process is at its first instruction, and stays there until `resume`.
  explicit RunControl(const Parts& parts);

  /// Lets everything run. If there is a plan, its thread follows it.
  void resume(std::optional<Plan> plan = {});
  /// Replaces the signal that a reported thread will get when it resumes. Zero is none.
  void set_signal(const Thread& thread, int signal);

  /// Deals with what has happened so far. Never blocks.
  std::optional<Stop> poll();
  bool has_ended() const { return end_.has_value(); }
  /// Blocks until `poll` has a stop.
  Stop wait();

  void run_until_return(const Thread& thread, uint64_t address, uint64_t stack_pointer) override;

 private:
  /// A thread whose stop has been reported.
  struct Parked {
    Thread thread;
    int signal = 0;
  };
  /// A function that an expression has called.
  struct Call {
    Thread thread;
    uint64_t return_address = 0;
    uint64_t stack_pointer = 0;
    std::optional<Stop> end;
    /// Other threads' hits, whose conditions might call functions too.
    std::vector<target::HostEvent> postponed;
  };

  void begin(Plan plan);
  void set_held(bool held);
  void sleep();
  void move(const Thread& thread, const target::Motion& motion, int signal = 0);
  void unpark(const Parked& parked);
  bool is_planned(const Thread& thread) const { return plan_ && plan_->thread() == thread; }

  // Triage.
  bool take_host_events();
  void take_wave_stops();
  void on_host_event(const target::HostEvent& event);
  void on_host_signal(const Thread& thread, int signal);
  void on_thread_exit(const Thread& thread);
  void on_arrival(const Thread& thread, bool motion_is_complete);
  void on_arrival_in_call(const Thread& thread);
  void advance_plan();

  // Reporting.
  std::optional<Stop> take_interrupt();
  bool is_gathering();
  std::optional<Stop> next_stop();
  bool must_wait(const Stop& stop) const;
  std::optional<Stop> clear_way_to_barrier();
  Stop report(Stop stop);

  Process& process_;
  Parts parts_;
  bool is_held_ = false;
  std::optional<Plan> plan_;
  target::Motion planned_motion_;
  std::optional<Call> call_;
  std::optional<Parked> parked_;
  std::deque<target::HostEvent> inbox_;
  std::deque<Stop> waiting_;
  std::optional<Gathering> gathering_;
  std::optional<Stop> end_;
};

}  // namespace wavestep::engine
