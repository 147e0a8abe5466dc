#pragma once

#include <map>
#include <memory>
#include <set>

#include "support/child_process.h"
#include "support/error.h"
#include "target/host.h"
#include "target/ptrace/debug_registers.h"
#include "target/ptrace/traced_thread.h"

namespace wavestep::target {

/// A live Linux process.
///
/// Two halves meet in the thread table. `absorb` (ptrace_events.cpp) takes what waitpid reports,
/// halts the thread and decides whether that is an event. `settle` then restarts every thread that
/// is halted for no reason, unless the process is held. Holds, steps over breakpoints and traps
/// meant for other threads are all just reasons to halt that are not events.
class PtraceHost final : public Host {
 public:
  PtraceHost(ChildOptions options, unsigned execs);
  ~PtraceHost() override;

  pid_t pid() const override { return child_->pid(); }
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
  std::vector<HostWatchGap> set_watches(std::span<const HostWatch> watches) override;
  void set_fork_policy(ForkPolicy) override {}
  bool follow(pid_t) override { return false; }
  void detach() override { fail("Cannot detach."); }
  bool has_ended(bool) override { return true; }

  void insert_breakpoint(uint64_t address) override;
  void remove_breakpoint(uint64_t address) override;
  void forget_breakpoints(AddressRange range) override;

  std::optional<Bytes> read_register(pid_t thread, RegisterId id) override;
  void write_register(pid_t thread, RegisterId id, ByteView value) override;
  std::optional<Bytes> signal_info(pid_t thread) override { return halted(thread).signal_info; }
  SavedThread save_thread(pid_t thread) override;
  void restore_thread(pid_t thread, const SavedThread& saved) override;
  size_t read_memory(uint64_t address, ByteSpan out) override;
  size_t write_memory(uint64_t address, ByteView data) override;

 private:
  TracedThread* find(pid_t thread);
  TracedThread& halted(pid_t thread);

  // Starting threads.
  void settle();
  void start(pid_t id);
  void pass_breakpoint(pid_t id, uint64_t address);
  void halt_all();
  void set_motion(TracedThread& thread, const Motion& motion);

  // Hearing from them.
  bool absorb_next(int wait_flags);
  void absorb(pid_t id, int status);
  void on_signal(TracedThread& thread, int signal);
  void on_int3(TracedThread& thread, uint64_t address);
  void on_step(TracedThread& thread);
  void on_progress(TracedThread& thread, std::vector<HostWatchHit> hits);
  void on_new_task(pid_t parent, int event);
  void on_exec();
  void drop_thread(pid_t id);
  void report(TracedThread& thread, HostEvent::Kind kind, int code = 0);

  UniqueFd child_signals_;
  std::unique_ptr<ChildProcess> child_;
  std::optional<ProcessMemory> memory_;
  Detours detours_;
  std::set<uint64_t> breakpoints_;

  std::map<pid_t, TracedThread> threads_;
  std::set<pid_t> unannounced_;  ///< New tasks that stopped before their parents told of them.
  std::vector<HostEvent> events_;
  unsigned holds_ = 0;
  std::optional<pid_t> only_mover_;
  DebugRegisters debug_registers_;
  bool ended_ = false;
};

}  // namespace wavestep::target
