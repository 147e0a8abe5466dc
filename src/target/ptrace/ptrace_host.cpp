#include "target/ptrace/ptrace_host.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "support/error.h"
#include "target/ptrace/launch.h"

namespace wavestep::target {
namespace {

sigset_t child_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return signals;
}

void seize(pid_t process) {
  constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                            PTRACE_O_TRACEEXIT | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                            PTRACE_O_TRACEVFORKDONE;
  if (ptrace(PTRACE_SEIZE, process, nullptr, kOptions) != 0) {
    fail_with_errno("Cannot trace the program");
  }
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

std::unique_ptr<Host> attach_traced(pid_t process) { fail("Cannot attach to {}.", process); }

PtraceHost::PtraceHost(ChildOptions options, unsigned execs) {
  const sigset_t signals = child_signal();
  child_signals_.reset(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  options.before_start = seize;
  child_ = std::make_unique<ChildProcess>(options);
  memory_.emplace(pid());
  threads_.try_emplace(pid(), pid()).first->second.moving = true;

  while (execs > 0 && absorb_next(0)) {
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

PtraceHost::~PtraceHost() {
  if (ended_) return;
  kill(pid(), SIGKILL);
  int status = 0;
  for (pid_t task = 0; (task = TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL))) > 0;) {
    if (WIFSTOPPED(status)) {
      ptrace(PTRACE_CONT, task, nullptr, 0);
    } else if (task == pid()) {
      break;
    }
  }
}

std::vector<pid_t> PtraceHost::threads() const {
  std::vector<pid_t> ids;
  ids.reserve(threads_.size());
  for (const auto& [id, thread] : threads_) ids.push_back(id);
  return ids;
}

bool PtraceHost::is_halted(pid_t thread) const {
  const auto found = threads_.find(thread);
  return found != threads_.end() && !found->second.moving;
}

std::string PtraceHost::thread_name(pid_t thread) const {
  std::string name;
  std::getline(std::ifstream(strfmt("/proc/{}/task/{}/comm", pid(), thread)), name);
  return name;
}

std::string PtraceHost::executable() const {
  std::error_code ended;
  return std::filesystem::read_symlink(strfmt("/proc/{}/exe", pid()), ended);
}

std::optional<uint64_t> PtraceHost::auxiliary_value(uint64_t type) const {
  std::ifstream file(strfmt("/proc/{}/auxv", pid()), std::ios::binary);
  for (Elf64_auxv_t entry{}; file.read(reinterpret_cast<char*>(&entry), sizeof entry);) {
    if (entry.a_type == type) return entry.a_un.a_val;
  }
  return std::nullopt;
}

std::vector<HostEvent> PtraceHost::poll() {
  signalfd_siginfo notice{};
  // SIGCHLD does not queue, so one notice may stand for many stops.
  if (read(child_signals_.get(), &notice, sizeof notice) > 0) {
    while (absorb_next(WNOHANG)) continue;
    settle();
  }
  return std::exchange(events_, {});
}

void PtraceHost::hold() {
  if (holds_++ == 0) halt_all();
}

void PtraceHost::release() {
  invariant(holds_ > 0, "a release follows a hold");
  --holds_;
  settle();
}

void PtraceHost::halt_all() {
  const auto is_moving = [](const auto& entry) { return entry.second.moving; };
  for (const auto& [id, thread] : threads_) {
    if (thread.moving) ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
  }
  while (std::ranges::any_of(threads_, is_moving) && absorb_next(0)) continue;
}

void PtraceHost::resume(pid_t id, const Motion& motion, int signal) {
  TracedThread* thread = find(id);
  if (thread == nullptr) return;
  invariant(!thread->moving, "a resumed thread is stopped or held");
  // Its own events know best whether a thread has met the breakpoint under it, but a step must
  // move.
  if (motion.step && !thread->registers.in_interrupted_system_call()) {
    thread->passed = thread->registers.pc();
  }
  set_motion(*thread, motion);
  carry_on(id, signal);
}

void PtraceHost::carry_on(pid_t id, int signal) {
  TracedThread* thread = find(id);
  if (thread == nullptr) return;
  thread->stopped = false;
  if (signal != 0) thread->signal = signal;
  settle();
}

bool PtraceHost::stop(pid_t id) {
  if (find(id) != nullptr && find(id)->moving) ptrace(PTRACE_INTERRUPT, id, nullptr, nullptr);
  while (find(id) != nullptr && find(id)->moving && absorb_next(0)) continue;
  const bool is_stopped_now = find(id) != nullptr && !std::exchange(find(id)->stopped, true);
  settle();
  return is_stopped_now;
}

void PtraceHost::confine(std::optional<pid_t> only) {
  if (only && only != only_mover_) halt_all();
  only_mover_ = only;
  settle();
}

std::vector<HostWatchGap> PtraceHost::set_watches(std::span<const HostWatch> watches) {
  halt_all();
  std::vector<HostWatchGap> gaps;
  for (const HostWatch& watch : debug_registers_.assign(watches)) {
    gaps.push_back({watch.id, "The CPU's debug registers are used up."});
  }
  for (const auto& [id, thread] : threads_) debug_registers_.load(id);
  settle();
  return gaps;
}

void PtraceHost::set_motion(TracedThread& thread, const Motion& motion) {
  for (const uint64_t address : motion.destinations) memory_->plant(address);
  for (const uint64_t address : thread.motion.destinations) memory_->remove(address);
  if (const auto handler = std::exchange(thread.handler_return, {})) memory_->remove(handler->pc);
  thread.motion = motion;
  thread.owes_step = false;
}

void PtraceHost::settle() {
  const auto is_idle = [&](const auto& entry) {
    return !entry.second.moving && !entry.second.stopped &&
           only_mover_.value_or(entry.first) == entry.first;
  };
  // Starting one thread can halt the others or end them, so each round looks afresh.
  while (holds_ == 0) {
    const auto idle = std::ranges::find_if(threads_, is_idle);
    if (idle == threads_.end()) return;
    start(idle->first);
  }
}

void PtraceHost::start(pid_t id) {
  TracedThread& thread = threads_.at(id);
  if (std::exchange(thread.owes_step, false)) return on_step(thread);
  const bool stepping = thread.motion.step && !thread.handler_return;
  const bool on_breakpoint =
      thread.passed && memory_->has_trap(*thread.passed) && *thread.passed == thread.registers.pc();
  if (thread.signal != 0) {
    // A handler runs at full speed, and its return must not count as a second hit.
    if ((stepping || on_breakpoint) && !thread.handler_return) {
      const user_regs_struct& registers = thread.registers.general();
      const uint64_t pc = thread.passed.value_or(registers.rip);
      if (std::byte code{}; memory_->read(pc, writable_bytes_of(code)) == 1) {
        memory_->plant(pc);
        thread.handler_return = {.pc = pc, .stack_pointer = registers.rsp};
      }
    }
    thread.passed.reset();
    thread.restart(false, std::exchange(thread.signal, 0));
  } else if (on_breakpoint) {
    pass_breakpoint(id, *thread.passed);
  } else {
    // An interrupted system call is about to go back to the breakpoint that it has passed.
    if (thread.passed && !thread.registers.in_interrupted_system_call()) thread.passed.reset();
    thread.restart(stepping);
  }
}

void PtraceHost::pass_breakpoint(pid_t id, uint64_t address) {
  const auto map_code = [&](uint64_t hint, size_t size) {
    halt_all();
    TracedThread* thread = find(id);
    return thread != nullptr ? thread->map_code(*memory_, hint, size) : std::nullopt;
  };
  const std::optional<Detour> detour = detours_.around(address, *memory_, map_code);
  if (!detour) halt_all();

  TracedThread* thread = find(id);
  if (thread == nullptr) return;
  thread->passed.reset();
  if (detour) {
    thread->detour = detour;
    thread->registers.set_pc(detour->copy);
    thread->restart(thread->motion.step && !thread->handler_return);
  } else {
    memory_->lift({address, address + 1});
    const int status = thread->step_now();
    memory_->replant({address, address + 1});
    if (WSTOPSIG(status) != SIGTRAP) thread->passed = address;
    absorb(id, status);
  }
}

void PtraceHost::insert_breakpoint(uint64_t address) {
  if (breakpoints_.contains(address)) return;
  memory_->plant(address);
  breakpoints_.insert(address);
}

void PtraceHost::remove_breakpoint(uint64_t address) {
  if (breakpoints_.erase(address) != 0) memory_->remove(address);
}

void PtraceHost::forget_breakpoints(AddressRange range) {
  std::erase_if(breakpoints_, [&](uint64_t address) { return range.contains(address); });
  memory_->forget(range);
  detours_.forget(range);
}

TracedThread* PtraceHost::find(pid_t thread) {
  const auto found = threads_.find(thread);
  return found == threads_.end() ? nullptr : &found->second;
}

TracedThread& PtraceHost::halted(pid_t id) {
  TracedThread* thread = find(id);
  if (thread == nullptr) fail("Thread {} has exited.", id);
  if (thread->moving) fail("Selected thread is running.");
  return *thread;
}

std::optional<Bytes> PtraceHost::read_register(pid_t thread, RegisterId id) {
  return halted(thread).registers.read(id);
}

void PtraceHost::write_register(pid_t thread, RegisterId id, ByteView value) {
  halted(thread).registers.write(id, value);
}

SavedThread PtraceHost::save_thread(pid_t id) {
  TracedThread& thread = halted(id);
  return {.registers = thread.registers.save(),
          .is_stopped = thread.stopped,
          .passed_breakpoint = std::exchange(thread.passed, {})};
}

void PtraceHost::restore_thread(pid_t id, const SavedThread& saved) {
  TracedThread& thread = halted(id);
  thread.registers.restore(saved.registers);
  set_motion(thread, Motion::run());
  thread.stopped = saved.is_stopped;
  thread.passed = saved.passed_breakpoint;
}

size_t PtraceHost::read_memory(uint64_t address, ByteSpan out) {
  return memory_->read(address, out);
}

size_t PtraceHost::write_memory(uint64_t address, ByteView data) {
  detours_.forget({address, address + data.size()});
  return memory_->write(address, data);
}

}  // namespace wavestep::target
