#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>

#include "engine/breakpoints/breakpoint_table.h"
#include "engine/control/controller.h"
#include "engine/control/gathering.h"
#include "engine/control/signals.h"
#include "engine/control/stop_queue.h"
#include "engine/process/loader_watch.h"
#include "target/recording.h"

namespace wavestep::engine {

class Journey;
class Reports;
class Retreat;

constexpr std::string_view kRecordingNeedsVirtualGpu =
    "Recording needs the virtual GPU. Start Wavestep with --gpu=virtual --backend=direct.";

struct ControlSettings {
  /// When the selected thread runs alone. It has no effect in non-stop mode.
  enum class Locking { Off, On, Step };

  bool is_non_stop = false;  ///< Fixed for the life of a process.
  Locking locking = Locking::Off;
  SignalPolicy signals;
  /// Null until the user first speaks of checks.
  std::shared_ptr<Reports> reports;
  bool records = false;
  uint64_t record_limit = uint64_t{1} << 30;  ///< In bytes.
};

/// Runs one process: the one event loop for host threads and waves.
///
/// Every event is triaged as it arrives (triage.cpp). Most are dealt with on the spot (hooks, false
/// conditions, the next motion of a step) while everything else keeps running. The rest queue, and
/// their threads stand still until their turn (reporting.cpp). A reported thread is *parked* until
/// the user resumes it. In all-stop mode a report also holds the host and the GPU.
///
/// While a wave is being stepped in all-stop mode, the stops of all other threads keep waiting, so
/// that the step ends in the wave where it began.
///
/// In the GPU's past, all that stays as it is, and a `Journey` takes its place (travelling.cpp).
class RunControl final : public CallRunner {
 public:
  struct Parts {
    Process& process;
    Sites& sites;
    LoaderWatch& loaders;
    BreakpointTable& breakpoints;
    const ControlSettings& settings;
    Observer& observer;
    int interrupt_fd;  ///< An eventfd. Writing to it stops the program.
  };

  /// The process's threads are stopped, and stay so until they are resumed.
  explicit RunControl(const Parts& parts);

  /// Lets a thread run, following `plan` if there is one. In all-stop mode so does everything else,
  /// unless the scheduler is locked. Throws if the thread is running.
  void resume(const Thread& thread, std::optional<Plan> plan = {});
  /// For non-stop mode.
  void resume_all();
  /// In non-stop mode, stops one thread. `poll` reports it.
  void interrupt(const Thread& thread);
  /// Replaces the signal that a thread will get when it resumes. Zero is none.
  void set_signal(const Thread& thread, int signal);
  /// Starts or ends checks as the settings say, if the back end has any.
  void apply_check_settings();
  /// Hands each stopped host thread the signal that it is due, for a process that is to be let go.
  void prepare_to_detach();

  /// Starts or ends the recording as the settings say, if the back end has any.
  void apply_record_settings();
  /// Throws, with what to do, unless there is a history that can be visited just now.
  target::Recording& recording();
  /// Like `resume`, but back through the history.
  void reverse(const Thread& thread, std::unique_ptr<Retreat> retreat);
  /// Goes there at once, past all breakpoints. `traveller` is the thread in focus.
  void travel_to(const Thread& traveller, target::Moment moment);
  /// Whether what runs is only a replay.
  bool is_travelling() const { return journey_ != nullptr; }
  /// The thread that was in focus when the present was last left.
  const Thread& home() const { return home_; }

  /// As the user sees it. A thread runs until its stop has been reported.
  bool is_running(const Thread& thread) const;
  bool is_anything_running() const { return is_resumed_; }
  bool has_ended() const { return end_.has_value(); }

  /// Deals with what has happened so far, for a limited time. Never blocks.
  std::optional<Stop> poll();
  /// Blocks until `poll` may have more to do, or `other_fd` is readable. Gives whether that is.
  bool sleep(int other_fd = -1);
  /// Blocks until `poll` has a stop. In non-stop mode it gives up, with nothing, once `awaited` is
  /// a wave that has ended or reached a barrier while parked waves keep the program from going on.
  std::optional<Stop> wait(const Thread& awaited);

  void run_until_return(const Thread& thread, uint64_t address, uint64_t stack_pointer) override;

 private:
  using Clock = std::chrono::steady_clock;

  /// Long enough for most steps and journeys, and short enough for a front end that has more to do.
  static constexpr std::chrono::milliseconds kLongestPoll{20};

  struct Parked {
    int signal = 0;
    int exception = 0;  ///< The signal for what has stopped a wave, which alone it can be given.
    /// The user has not been told of its place, so a breakpoint there is still to be hit.
    bool was_interrupted = false;
  };
  /// A thread that follows a plan.
  struct Stepper {
    Plan plan;
    Motion motion;
    int signal = 0;  ///< For its first motion.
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

  bool is_non_stop() const { return parts_.settings.is_non_stop; }
  /// The wave that is being stepped in all-stop mode, if one is.
  const Thread* stepped_wave() const;

  // Moving threads.
  void prepare_to_resume();
  void begin(Plan plan);
  void unpark(const Thread& thread);
  void unpark_all();
  void move(const Thread& thread, const Motion& motion, int signal = 0);
  void carry_on(const Thread& thread, int signal = 0);
  bool is_single_stepped(const Thread& thread) const;
  void set_held(bool held);
  void set_lock(std::optional<Thread> thread);

  // Triage.
  bool take_events();
  bool take_host_events();
  bool take_gpu_events();
  void on_host_event(const target::HostEvent& event);
  void on_host_stop(const Thread& thread, const target::HostEvent& event);
  void on_host_signal(const Thread& thread, int signal);
  void on_host_access(const Thread& thread, const std::vector<Touch>& touches);
  void on_new_image(const target::HostEvent& event);
  void on_process_event(const Thread& thread, Breakpoint::Kind kind, std::string description);
  void on_wave_stop(const target::WaveStop& stop);
  void on_late_accesses(std::vector<target::WaveStop> stops);
  void on_wave_signal(const Thread& wave, const target::WaveStop& cause);
  void on_wave_finding(const Thread& wave);
  bool is_at_finding_hook(const Thread& thread);
  bool take_other_findings(const Thread* at_hook = nullptr);
  Thread some_host_thread(pid_t preferred);
  void on_transfer(const target::TransferStop& transfer);
  void on_thread_exit(const Thread& thread);
  bool is_motion_complete(const Thread& thread);
  void on_arrival(const Thread& thread, bool motion_is_complete);
  void on_arrival_in_call(const Thread& thread);
  void go_on_with_plan(const Thread& thread, bool motion_is_complete);
  void enqueue(PendingStop stop);
  bool passes_signal(const Stop& stop) const;

  // Reporting.
  bool try_step_alone();
  bool take_interrupt();
  void interrupt_all_stop();
  void interrupt_every_thread();
  bool is_gathering();
  std::optional<PendingStop> next_in_turn();
  std::optional<PendingStop> next_stop();
  bool judge(PendingStop& stop);
  bool make_access(PendingStop& stop);
  void finish_access(PendingStop& stop);
  std::optional<PendingStop> clear_way_to_barrier();
  std::optional<PendingStop> end_of_locked_run();
  bool is_stuck_behind_parked(const Thread& wave);
  std::optional<Stop> report(PendingStop stop);
  void park(const PendingStop& stop);

  // Travelling.
  void resume_in_past(const Thread& thread, std::optional<Plan> plan);
  template <class Way>
  void begin_journey(const Thread& traveller, Way way);
  void prepare_to_travel(const Thread& traveller);
  std::optional<Stop> go_on_with_journey();
  void settle_after_travel();

  Process& process_;
  Parts parts_;
  bool is_held_ = false;
  bool is_resumed_ = false;
  std::optional<Thread> lock_;  ///< The one thread that may move.
  std::map<Thread, Stepper> steppers_;
  std::map<Thread, Parked> parked_;
  std::optional<Call> call_;
  std::deque<target::HostEvent> inbox_;
  StopQueue waiting_;
  std::optional<Thread> interruption_;  ///< In all-stop mode, the thread to show it in.
  bool awaited_ = false;                ///< `wait` may give up on a wave.
  bool may_step_alone_ = false;
  bool has_broken_off_ = false;  ///< `poll` has more to do.
  Clock::time_point host_ran_at_;
  bool may_gather_ = false;
  std::optional<Gathering> gathering_;
  std::optional<Stop> end_;
  std::shared_ptr<Journey> journey_;
  Thread home_;
  bool was_in_past_ = false;
};

}  // namespace wavestep::engine
