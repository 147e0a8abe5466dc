// How a PtraceHost comes by its first process, and how it ends.

#include "target/ptrace/launch.h"

#include <sys/signalfd.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"
#include "support/text.h"
#include "target/ptrace/ptrace_host.h"

namespace wavestep::target {
namespace {

sigset_t child_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return signals;
}

UniqueFd open_child_signals() {
  const sigset_t signals = child_signal();
  return UniqueFd(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
}

bool seize(pid_t task, long more_options) {
  constexpr long kOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                            PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEVFORKDONE |
                            PTRACE_O_TRACESYSGOOD;
  return ptrace(PTRACE_SEIZE, task, nullptr, kOptions | more_options) == 0;
}

TracedThread seized_thread(pid_t id, pid_t process, StatusQueue& statuses) {
  TracedThread thread(id, process, statuses);
  thread.moving = true;
  return thread;
}

// The kernel says EPERM to nearly everything.
[[noreturn]] void fail_to_attach(pid_t process) {
  const int error = errno;
  std::string reason = strerror(error);
  if (const std::string tracer = status_field(process, "TracerPid");
      !tracer.empty() && tracer != "0") {
    reason = strfmt("it is already traced by process {}", tracer);
  } else if (status_field(process, "State").starts_with('Z')) {
    reason = "its main thread has exited";
  } else if (error == EPERM) {
    reason += " (it must be yours, and the setting kernel.yama.ptrace_scope must allow it)";
  }
  fail("Cannot attach to process {}: {}.", process, reason);
}

}  // namespace

void reserve_child_signal() {
  const sigset_t signals = child_signal();
  std::signal(SIGCHLD, SIG_DFL);  // If our parent left it ignored, none would be sent.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

std::unique_ptr<Host> launch_traced(ChildOptions options, unsigned execs) {
  return std::make_unique<PtraceHost>(std::move(options), execs);
}

std::unique_ptr<Host> attach_traced(pid_t process) {
  // The id of any thread will do.
  process = parse_decimal<pid_t>(status_field(process, "Tgid")).value_or(process);
  if (process == getpid()) fail("Cannot attach to process {}: it is the debugger.", process);
  return std::make_unique<PtraceHost>(process);
}

PtraceHost::PtraceHost(ChildOptions options, unsigned execs)
    : child_signals_(open_child_signals()), are_interrupts_relayed_(options.own_process_group) {
  options.relays_interrupts = are_interrupts_relayed_;
  options.before_start = [](pid_t process) {
    if (!seize(process, PTRACE_O_EXITKILL)) fail_with_errno("Cannot trace the program");
  };
  child_ = std::make_unique<ChildProcess>(options);
  first_pid_ = pid_ = child_->pid();
  try {
    run_to_program(execs);
  } catch (...) {
    end_child();  // No destructor of this class will.
    throw;
  }
}

void PtraceHost::run_to_program(unsigned execs) {
  space_.emplace(pid_);
  threads_.emplace(pid_, seized_thread(pid_, pid_, statuses_));

  while (execs > 0 && absorb_next(true)) {
    for (const HostEvent& event : std::exchange(events_, {})) {
      using enum HostEvent::Kind;
      if (event.kind == Exited) fail("During startup program exited with code {}.", event.code);
      if (event.kind == Killed) {
        fail("During startup program terminated with signal: {}.", strsignal(event.code));
      }
      if (event.kind == Signal || (event.kind == Exec && --execs > 0)) {
        PtraceHost::carry_on(event.thread, event.code);
      }
    }
    settle();
  }
}

PtraceHost::PtraceHost(pid_t running_process)
    : child_signals_(open_child_signals()), first_pid_(running_process) {
  if (!seize(running_process, 0)) fail_to_attach(running_process);
  bystanders_.add(seized_thread(running_process, running_process, statuses_));
  // A thread that was not traced yet may have started another. The list is whole only if it has
  // nothing new while all known threads are still.
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    while (!bystanders_.is_still(running_process)) {
      if (!bystanders_.has_process(running_process) || !absorb_next(true)) {
        fail("Cannot attach to process {}: it has ended.", running_process);
      }
    }
    for (const pid_t id : threads_of(running_process)) {
      if (bystanders_.has_task(id) || !seize(id, 0)) continue;
      bystanders_.add(seized_thread(id, running_process, statuses_));
      has_grown = true;
    }
  }
  adopt(running_process);
}

PtraceHost::~PtraceHost() {
  if (child_ == nullptr) PtraceHost::detach();
  if (is_tracing_) end_child();
}

// The keeper cannot reap what it kills before the tracer has.
void PtraceHost::end_child() {
  child_->kill_all();
  while (child_->has_keeper() && statuses_.next(true)) continue;
}

}  // namespace wavestep::target
