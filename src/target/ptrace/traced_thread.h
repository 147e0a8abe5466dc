#pragma once

#include <optional>

#include "target/motion.h"
#include "target/ptrace/detours.h"
#include "target/ptrace/thread_registers.h"

namespace wavestep::target {

/// One thread of a traced process. What the kernel has it doing (`moving`) is kept apart from what
/// the debugger wants of it (`stopped`, `motion`), and that is what makes a hold invisible.
struct TracedThread {
  explicit TracedThread(pid_t id) : id(id), registers(id) {}

  /// Leaves the ptrace stop, for one instruction or for good.
  void restart(bool single_step, int with_signal = 0);

  /// Executes one instruction that cannot block, with asynchronous signals put off, and waits for
  /// it. Gives the wait status.
  int step_now();

  /// Makes the thread call mmap(2). No other thread may be moving.
  std::optional<uint64_t> map_code(ProcessMemory& memory, uint64_t hint, size_t size);

  /// Whether a trap has happened that the kernel has not reported yet.
  bool has_unreported_trap() const;

  /// Moves a pc that is inside a detour to where it stands for.
  void leave_detour();

  pid_t id;
  ThreadRegisters registers;

  bool moving = false;
  bool single_stepping = false;
  std::optional<Detour> detour;

  bool stopped = false;
  std::optional<Bytes> signal_info;  ///< Of the signal that it has reported.
  Motion motion;
  bool owes_step = false;  ///< A watch was reported first, and the step has yet to be judged.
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

}  // namespace wavestep::target
