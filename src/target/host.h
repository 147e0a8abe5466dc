#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "support/bytes.h"
#include "support/dwarf_registers.h"
#include "target/motion.h"

namespace wavestep::target {

struct HostEvent {
  enum class Kind {
    // These leave the thread stopped until it is resumed.
    Breakpoint,  ///< The pc is at the breakpoint, whose instruction has not run.
    Arrived,     ///< Its motion is complete.
    Signal,      ///< `code` is the signal, which has not been delivered.
    Exec,        ///< The process has a new image, one thread and no breakpoints.
    // These stop nothing.
    ThreadStarted,
    ThreadExited,
    Exited,  ///< `code` is the exit status.
    Killed,  ///< `code` is the signal.
  };

  Kind kind{};
  pid_t thread = 0;
  int code = 0;
  uint64_t thread_pointer = 0;  ///< Of a new thread: its pthread_t, by which users know it.
};

/// All that is needed to put a thread back as it was, after calling a function on it.
struct SavedThread {
  Bytes registers;
  bool is_stopped = false;
  std::optional<uint64_t> passed_breakpoint;  ///< One under the pc that has been reported.
};

/// The CPU side of one debugged process. Used from one thread.
///
/// As with `Gpu`, a thread is *stopped* from its event until it is resumed, and the whole process
/// can be *held*. Registers can be used in either state, and memory at any time.
class Host {
 public:
  virtual ~Host() = default;

  virtual pid_t pid() const = 0;
  virtual std::vector<pid_t> threads() const = 0;
  /// Whether it exists, and is stopped or held.
  virtual bool is_halted(pid_t thread) const = 0;
  virtual std::string thread_name(pid_t thread) const = 0;
  /// The path of the program, which changes at an exec.
  virtual std::string executable() const = 0;
  /// An entry of the ELF auxiliary vector.
  virtual std::optional<uint64_t> auxiliary_value(uint64_t type) const = 0;

  /// Readable when `poll` may have something new. Calls that halt or start threads can also leave
  /// events, so poll before waiting.
  virtual int event_fd() const = 0;
  /// The events since the last call. Never blocks.
  virtual std::vector<HostEvent> poll() = 0;

  /// Returns when no thread moves. Holds nest; when the last ends, every thread that is not
  /// stopped carries on with its motion as if nothing had happened.
  virtual void hold() = 0;
  virtual void release() = 0;

  /// Gives a stopped or held thread a new motion, and first `signal` unless that is zero. During a
  /// hold it takes effect when the hold ends.
  virtual void resume(pid_t thread, const Motion& motion, int signal) = 0;
  /// Like `resume`, but with the motion that the thread's last event cut short.
  virtual void carry_on(pid_t thread, int signal) = 0;

  /// Not counted: one removal undoes any number of insertions.
  virtual void insert_breakpoint(uint64_t address) = 0;
  virtual void remove_breakpoint(uint64_t address) = 0;
  /// Drops the breakpoints in code that has been unmapped, without touching memory.
  virtual void forget_breakpoints(AddressRange range) = 0;

  virtual std::optional<Bytes> read_register(pid_t thread, RegisterId id) = 0;
  virtual void write_register(pid_t thread, RegisterId id, ByteView value) = 0;
  /// The siginfo_t of the signal that has stopped the thread, if one has.
  virtual std::optional<Bytes> signal_info(pid_t thread) = 0;
  virtual SavedThread save_thread(pid_t thread) = 0;
  virtual void restore_thread(pid_t thread, const SavedThread& saved) = 0;

  /// Breakpoints are invisible here. Both give the number of bytes moved.
  virtual size_t read_memory(uint64_t address, ByteSpan out) = 0;
  virtual size_t write_memory(uint64_t address, ByteView data) = 0;
};

}  // namespace wavestep::target
