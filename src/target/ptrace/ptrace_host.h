#pragma once

#include <memory>
#include <set>

#include "support/child_process.h"
#include "target/host.h"
#include "target/ptrace/bystanders.h"
#include "target/ptrace/host_watches.h"

namespace wavestep::target {

/// A live Linux process, and its family.
///
/// Two halves meet in the thread table. `absorb` (ptrace_events.cpp) takes what waitpid reports,
/// halts the thread and decides whether that is an event. `settle` (ptrace_motion.cpp) then
/// restarts every thread that is halted for no reason, unless the process is held. Holds, steps
/// over breakpoints and traps meant for other threads are all just reasons to halt that are not
/// events. Processes enter and leave the table in launch.cpp and ptrace_family.cpp.
class PtraceHost final : public Host {
 public:
  PtraceHost(ChildOptions options, unsigned execs);
  explicit PtraceHost(pid_t running_process);
  ~PtraceHost() override;

  pid_t pid() const override { return pid_; }
  std::vector<pid_t> threads() const override;
  bool is_halted(pid_t thread) const override;
  std::string thread_name(pid_t thread) const override;
  std::string executable() const override;
  std::optional<uint64_t> auxiliary_value(uint64_t type) const override;

  int event_fd() const override { return child_signals_.get(); }
  std::vector<HostEvent> poll() override;
  void hold() override;
  void release() override;
  void resume(pid_t thread, const Motion& motion, int signal) override;
  void carry_on(pid_t thread, int signal) override;
  bool stop(pid_t thread) override;
  void confine(std::optional<pid_t> only) override;

  void insert_breakpoint(uint64_t address) override;
  void remove_breakpoint(uint64_t address) override;
  void forget_breakpoints(AddressRange range) override;
  std::vector<HostWatchGap> set_watches(std::span<const HostWatch> watches) override;

  std::optional<Bytes> read_register(pid_t thread, RegisterId id) override;
  void write_register(pid_t thread, RegisterId id, ByteView value) override;
  std::optional<Bytes> signal_info(pid_t thread) override { return halted(thread).signal_info; }
  SavedThread save_thread(pid_t thread) override;
  void restore_thread(pid_t thread, const SavedThread& saved) override;
  size_t read_memory(uint64_t address, ByteSpan out) override;
  size_t write_memory(uint64_t address, ByteView data) override;

  void set_fork_policy(ForkPolicy policy) override;
  bool follow(pid_t process) override;
  void detach() override;
  void kill() override;
  bool has_ended(bool blocks) override { return child_ == nullptr || child_->has_ended(blocks); }

 private:
  /// All that ends with the image of the debugged process.
  struct Space {
    explicit Space(pid_t task) : memory(task) {}

    ProcessMemory memory;
    Detours detours;
    std::set<uint64_t> breakpoints;
    HostWatches watches;
    std::optional<pid_t> only_mover;
    pid_t vforking_thread = 0;  ///< Its child runs in this memory, so the traps are out.
    pid_t lender = 0;           ///< The parked process whose memory this is, after its vfork.
    bool has_ended = false;
    bool is_chosen = false;  ///< By `follow`.
    std::optional<bool> is_wanted;
  };

  /// The parked process that is to be debugged next.
  struct Successor {
    pid_t process = 0;
    bool is_chosen = false;
    bool borrows_memory = false;
  };

  TracedThread* find(pid_t thread);
  TracedThread& halted(pid_t thread);

  // Starting threads.
  void settle();
  void start(TracedThread& thread);
  void prepare(TracedThread& thread);
  void deliver_signal(TracedThread& thread, bool must_return);
  void pass_breakpoint(TracedThread& thread);
  void restart(TracedThread& thread);
  void halt_all();
  void set_motion(TracedThread& thread, const Motion& motion);

  // Hearing from them.
  bool absorb_next(bool blocks);
  void absorb(TaskStatus status);
  void on_stop(TracedThread& thread, const TaskStatus& status);
  void on_signal(TracedThread& thread);
  void on_int3(TracedThread& thread, uint64_t address);
  void on_progress(TracedThread& thread, std::vector<HostWatchHit> hits);
  void on_step(TracedThread& thread);
  void drop_thread(pid_t id);
  HostEvent& report(TracedThread& thread, HostEvent::Kind kind, int code = 0);
  bool is_relayed_interrupt(pid_t task, const siginfo_t& signal) const;

  // Processes.
  void on_new_task(TracedThread& parent);
  void release_child(TracedThread& parent);
  void on_exec();
  void on_bystander(const TaskStatus& status);
  void on_end(const TaskStatus& status);
  bool wants(pid_t process) const;
  bool is_content();
  bool is_switch_due() const;
  void switch_process();
  void run_to_program(unsigned execs);
  void end_child();
  void adopt(pid_t process);
  void vacate();
  void end_loan();
  void let_all_go();

  UniqueFd child_signals_;
  StatusQueue statuses_;
  std::unique_ptr<ChildProcess> child_;  ///< Null if the first process was attached to.
  bool are_interrupts_relayed_ = false;

  pid_t first_pid_ = 0;
  pid_t pid_ = 0;
  std::optional<Space> space_;
  TracedThreads threads_;
  std::vector<HostEvent> events_;
  unsigned holds_ = 0;
  bool is_tracing_ = true;

  ForkPolicy policy_;
  Bystanders bystanders_{statuses_};
  std::optional<Successor> successor_;
};

}  // namespace wavestep::target
