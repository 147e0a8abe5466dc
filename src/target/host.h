#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/bytes.h"
#include "support/dwarf_registers.h"
#include "support/host_mappings.h"
#include "support/motion.h"

namespace wavestep::target {

struct HostWatch {
  uint64_t id = 0;
  AddressRange range;
  bool reads = false;
  bool writes = false;

  bool operator==(const HostWatch&) const = default;
};

/// What is not covered of a watch and why, as a sentence for the user.
struct HostWatchGap {
  uint64_t id = 0;
  std::string explanation;
};

struct HostWatchHit {
  /// From the weakest statement to the strongest. Comparing values settles the first two.
  enum class Access {
    PossibleWrite,  ///< By a system call, say. If the value is the same, nothing happened.
    ReadOrWrite,
    Read,
    Write,  ///< Perhaps of the value that was there, and perhaps after reading it.
  };

  uint64_t id = 0;  ///< Its watch may have been taken away since.
  Access access{};
};

struct HostEvent {
  enum class Kind {
    // These leave the thread stopped until it is resumed.
    Breakpoint,  ///< The pc is at the breakpoint, whose instruction has not run.
    Arrived,     ///< Its motion is complete.
    /// The access is done. If that also ended a step or led to a breakpoint, `carry_on` gives that
    /// event next, and the thread does not move.
    Watch,
    Signal,  ///< `code` is the signal, which has not been delivered.
    Exec,    ///< The process has a new image, one thread, and no breakpoints or watches.
    Fork,    ///< Only with `stops_at_forks`. The child, `code`, waits until the thread moves.
    /// Process `thread` is now debugged in place of process `code`, which runs on if it lives.
    /// All its threads are stopped, and it has no breakpoints, watches or confinement. Comes from
    /// a `poll` of its own, and never during a hold.
    Switched,
    // These stop nothing.
    ThreadStarted,
    ThreadExited,
    ChildReleased,  ///< The new child process `code` runs without being debugged.
    Exited,         ///< `code` is the exit status.
    Killed,         ///< `code` is the signal.
    // As the last two, but of a process that was followed. `Switched` comes next, or the end.
    FollowedExited,
    FollowedKilled,
  };

  Kind kind{};
  pid_t thread = 0;
  int code = 0;
  uint64_t thread_pointer = 0;  ///< Of a new thread: its pthread_t, by which users know it.
  bool is_vfork = false;        ///< For `Fork` and `ChildReleased`.
  std::vector<HostWatchHit> hits;
};

/// Which one of a family of processes is debugged. When a followed process ends, its nearest living
/// ancestor is debugged again.
struct ForkPolicy {
  enum class Mode {
    Parent,  ///< Children are let go.
    Child,   ///< Each child of the debugged process is followed at once.
    Auto,    ///< A descendant is followed when it starts a wanted program, unless this one is one.
  };

  Mode mode = Mode::Parent;
  std::function<bool(const std::string& path)> wants;  ///< Empty wants nothing.
  bool stops_at_forks = false;
};

/// All that is needed to put a thread back as it was, after calling a function on it.
struct SavedThread {
  Bytes registers;
  bool is_stopped = false;
  std::optional<uint64_t> passed_breakpoint;  ///< One under the pc that has been reported.
};

/// The CPU side of the debugged process, which is one at a time. Used from one thread.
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
  virtual std::vector<HostMapping> mappings() const { return host_mappings(pid()); }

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
  /// Stops one thread without an event; `carry_on` takes its motion up again. False if it is gone
  /// or was stopped already, perhaps by an event that `poll` has yet to give.
  virtual bool stop(pid_t thread) = 0;
  /// Keeps all threads but one halted, new ones too, as a hold would. Zero lets none move, and
  /// nothing lifts the confinement, as does the end of that thread.
  virtual void confine(std::optional<pid_t> only) = 0;

  /// Not counted: one removal undoes any number of insertions.
  virtual void insert_breakpoint(uint64_t address) = 0;
  virtual void remove_breakpoint(uint64_t address) = 0;
  /// Drops the breakpoints in code that has been unmapped, without touching memory.
  virtual void forget_breakpoints(AddressRange range) = 0;

  /// Replaces all watches, for all threads, at any time. Memory need not be mapped yet.
  virtual std::vector<HostWatchGap> set_watches(std::span<const HostWatch> watches) = 0;

  virtual std::optional<Bytes> read_register(pid_t thread, RegisterId id) = 0;
  virtual void write_register(pid_t thread, RegisterId id, ByteView value) = 0;
  /// The siginfo_t of the signal that has stopped the thread, if one has.
  virtual std::optional<Bytes> signal_info(pid_t thread) = 0;
  virtual SavedThread save_thread(pid_t thread) = 0;
  virtual void restore_thread(pid_t thread, const SavedThread& saved) = 0;

  /// Breakpoints are invisible here. Both give the number of bytes moved.
  virtual size_t read_memory(uint64_t address, ByteSpan out) = 0;
  virtual size_t write_memory(uint64_t address, ByteView data) = 0;

  virtual void set_fork_policy(ForkPolicy policy) = 0;
  /// Halts a descendant at once and switches to it soon; false if it is not traced. With that, or
  /// given the debugged process itself, `Auto` stays with the process until it ends or execs.
  virtual bool follow(pid_t process) = 0;

  /// Lets the process and its family run on with no trace of the debugger, and with the signals of
  /// events that `poll` has yet to give. Afterwards there are no threads and no events. A launched
  /// process still dies with this object; one that was attached to is detached by its destruction.
  virtual void detach() = 0;
  /// After `detach`: whether the launched process has ended, waiting for that if `blocks`. True at
  /// once for a process that was attached to.
  virtual bool has_ended(bool blocks) = 0;
  /// Kills the process that is debugged, but not its family, and waits for its end.
  virtual void kill() = 0;
};

}  // namespace wavestep::target
