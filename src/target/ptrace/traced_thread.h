#pragma once

#include <array>
#include <csignal>
#include <map>
#include <optional>

#include "support/motion.h"
#include "target/ptrace/detours.h"
#include "target/ptrace/status_queue.h"
#include "target/ptrace/thread_registers.h"

namespace wavestep::target {

constexpr uint64_t signal_bit(int signal) { return uint64_t{1} << (signal - 1); }

struct SystemCall {
  uint64_t number = 0;
  std::array<uint64_t, 6> arguments{};
};

/// One thread of a traced process. What the kernel has it doing (`moving`) is kept apart from what
/// the debugger wants of it (`stopped`, `motion`), and that is what makes a hold invisible.
///
/// A thread can be killed at any time. Calls that wait for it then leave it `moving`, with the news
/// in the queue.
struct TracedThread {
  /// How far a thread goes when it is restarted.
  enum class Pace { Free, Instruction, SystemCall };

  TracedThread(pid_t id, pid_t process, StatusQueue& statuses)
      : id(id), process(process), registers(id), statuses(statuses) {}

  void restart(Pace new_pace, int with_signal = 0);
  /// Restarts it from a stop on the way, which must not use up an interrupt.
  void go_on();
  void interrupt();
  void note_stop(const TaskStatus& status);
  /// The thread or process that it has just reported making, at its first stop.
  std::optional<TracedThread> take_new_task();

  /// Moves it to its next stop, which must come soon, with asynchronous signals put off. False if
  /// that is no signal or trap.
  bool advance_now(Pace how);
  /// Takes it from a stop inside a system call that will not block to the end of that call.
  void finish_system_call();
  /// Has it make a call, and puts it back as it was. Gives the result, or minus the error.
  int64_t inject(ProcessMemory& memory, const SystemCall& call);
  /// Likewise, with one argument pointing to a copy of `data`, which is read back afterwards.
  int64_t inject(ProcessMemory& memory, SystemCall call, size_t pointer_argument, ByteSpan data);

  /// The call that it is entering or leaving.
  SystemCall system_call();
  /// Whether the next thing that it does is to make or repeat a system call.
  bool is_before_system_call(const ProcessMemory& memory);
  siginfo_t stop_details() const;
  uint64_t blocked_signals() const;
  void block_signals(uint64_t mask) const;
  /// The signals that wait for this thread, or for any thread of its process.
  std::vector<siginfo_t> pending_signals(bool shared) const;
  /// Whether a trap, or a fault on a protection key, has happened and not been reported yet.
  bool has_unreported_trap() const;

  /// Moves a pc that is inside a detour to where it stands for.
  void leave_detour();

  pid_t id;
  pid_t process;
  ThreadRegisters registers;
  StatusQueue& statuses;

  bool moving = false;
  bool is_interrupted = false;
  Pace pace = Pace::Free;
  bool can_take_signal = false;  ///< The kernel delivers a signal only in place of another.
  bool is_in_vfork = false;      ///< Until its child execs or ends, it cannot execute anything.
  pid_t waiting_child = 0;       ///< Just forked, and kept still until this thread moves.
  std::optional<Detour> detour;

  bool stopped = false;
  std::optional<Bytes> signal_info;  ///< Of the signal that it has reported.
  Motion motion;
  bool owes_step = false;  ///< Another event came first, and the step has yet to be judged.
  int signal = 0;          ///< To be delivered when it next moves.
  /// A breakpoint at this address is behind the thread, although it has not left it yet.
  std::optional<uint64_t> passed;

  /// Where a signal handler that interrupted a step will return to. The step goes on from there.
  struct HandlerReturn {
    uint64_t pc = 0;
    uint64_t stack_pointer = 0;
  };
  std::optional<HandlerReturn> handler_return;
};

using TracedThreads = std::map<pid_t, TracedThread>;

}  // namespace wavestep::target
