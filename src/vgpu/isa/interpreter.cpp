#include "vgpu/isa/interpreter.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "vgpu/isa/execution.h"
#include "vgpu/isa/mode.h"
#include "vgpu/isa/observation.h"
#include "vgpu/isa/trace_cache.h"

namespace wavestep::vgpu {
namespace {

/// Traces pass control among themselves for no more instructions than this. It bounds the wait for
/// a new breakpoint, and the stack in a build that does not turn the steps' calls into jumps.
constexpr uint64_t kLongestChain = 2048;

}  // namespace

void stop_as_illegal(Execution& x, const Instruction&) { x.stop(StopReason::IllegalInstruction); }

void stop_as_unimplemented(Execution& x, const Instruction&) {
  x.stop(StopReason::UnimplementedInstruction);
}

void do_nothing(Execution&, const Instruction&) {}

class Interpreter::Loop {
 public:
  Loop(GlobalMemory& memory, CodeCache& code, Gate& gate) : traces_(code), x_(memory, gate) {}

  RunResult run(WaveState& wave, ByteSpan lds, uint64_t budget, FirstBreakpoint first,
                const Watching& watching) {
    x_.memory.attach(lds, watching);
    x_.memory.enter(wave, watching.wave);
    x_.attach(wave);
    left_ = budget;
    if (budget == 0) return result_of(budget);
    if (x_.observation != nullptr) [[unlikely]] {
      run_observed(first);
      RunResult result = result_of(budget);
      result.spared = observation_.take_spared_lanes();
      return result;
    }
    wave.shown_at = 0;
    if (first == FirstBreakpoint::Stop || run_instruction(first)) run_rest<false>(budget);
    return result_of(budget);
  }

  void observe(std::span<InstructionObserver* const> observers) {
    observation_.set_observers(observers);
    x_.observation = observers.empty() ? nullptr : &observation_;
    x_.scrutiny = Scrutiny::None;
  }

  template <bool IsHeard>
  JointResult run_together(std::span<WaveState*> waves, ByteSpan lds, uint64_t quantum,
                           uint64_t budget, const Watching& watching, JointListener* listener) {
    invariant(x_.observation == nullptr, "observed waves run one by one");
    x_.memory.attach(lds, watching);
    uint64_t executed = 0;
    for (bool some_wait = true; some_wait && executed < budget;) {
      some_wait = false;
      for (unsigned index = 0; index < waves.size(); ++index) {
        if (waves[index] == nullptr) continue;
        if constexpr (IsHeard) listener->wave_runs(index);
        x_.memory.enter(*waves[index], watching.wave + index);
        x_.attach(*waves[index]);
        left_ = quantum;
        while (run_traces() && left_ >= kLongestTrace) {
        }
        executed += quantum - left_;
        if constexpr (IsHeard) listener->wave_ran(index, {x_.reason, quantum - left_});
        if (x_.reason == StopReason::Barrier) {
          some_wait = true;
        } else if (x_.reason == StopReason::Ended) {
          waves[index] = nullptr;
        } else {
          return {executed, index, result_of(quantum)};
        }
      }
    }
    return {executed};
  }

  std::span<const WatchHit> watch_hits() const { return x_.memory.watch_hits(); }

 private:
  RunResult result_of(uint64_t budget) {
    RunResult result{x_.reason, budget - left_, x_.trap_id};
    if (x_.reason >= StopReason::MemoryFault) result.fault = std::exchange(x_.last_fault, {});
    return result;
  }

  template <bool Observed>
  [[gnu::always_inline]] void run_rest(uint64_t budget) {
    if (budget <= kLongestTrace) {
      while (left_ != 0 && run_instruction(FirstBreakpoint::Stop)) {
      }
      return;
    }
    for (bool goes_on = true; goes_on && left_ >= kLongestTrace; goes_on = run_traces()) {
      if constexpr (Observed) x_.scrutiny = observation_.scrutiny();
    }
  }

  [[gnu::noinline]] void run_observed(FirstBreakpoint first) {
    WaveState& wave = *x_.wave;
    const uint64_t budget = left_;
    observation_.attach();
    bool goes_on = true;
    if (std::exchange(wave.shown_at, 0) == wave.pc) {
      x_.observation = nullptr;
      goes_on = run_instruction(FirstBreakpoint::Ignore);
      x_.observation = &observation_;
    } else if (first == FirstBreakpoint::Ignore) {
      goes_on = run_instruction(first);
    }
    if (goes_on) run_rest<true>(budget);
    if (x_.reason >= StopReason::Watchpoint) wave.shown_at = wave.pc;
  }

  // These give false if the run ends. Either way they leave the pc right.

  [[gnu::noinline]] bool run_instruction(FirstBreakpoint breakpoint) {
    traces_.refresh();
    const Instruction* in = traces_.instruction_at(x_.wave->pc);
    if (in == nullptr) return fail_to_fetch();
    if (breakpoint == FirstBreakpoint::Stop && x_.exec() != 0 &&
        traces_.has_breakpoint(in->address)) {
      x_.stop(StopReason::Breakpoint);
    } else if (x_.observation != nullptr) {
      observation_.execute(*in);
    } else {
      execute_carefully(x_, *in);
    }
    return follow(*in);
  }

  [[gnu::always_inline]] bool run_traces() {
    traces_.refresh();
    Trace* trace = traces_.trace_for(x_);
    if (trace == nullptr) return fail_to_fetch();

    // A trace is paid for when it is entered, and what is not run of it is paid back.
    const int allowance = static_cast<int>(std::min(left_, kLongestChain));
    x_.budget = allowance - trace->length;
    Step* last = trace->steps.front().run(x_, trace->steps.data());
    left_ -= allowance - x_.budget - last->remaining;

    const bool has_fixed_target = x_.flow == Flow::Next || x_.flow == Flow::Branch;
    if (!follow(*last->instruction)) return false;
    if (has_fixed_target && last->target == nullptr) link(*last);
    return true;
  }

  [[gnu::noinline]] void link(Step& from) {
    if (Trace* to = traces_.trace_for(x_)) {
      from.target = to->steps.data();
      from.number = to->length - (from.remaining - 1);
    }
  }

  /// Accounts for the instruction just run.
  [[gnu::always_inline]] bool follow(const Instruction& in) {
    const Flow flow = std::exchange(x_.flow, Flow::Next);
    uint64_t& pc = x_.wave->pc;
    if (flow == Flow::Stop) {
      pc = in.address;
      return false;
    }
    --left_;
    if (flow == Flow::Branch) {
      pc = in.address + in.offset;
    } else if (flow != Flow::Jump) {
      pc = x_.reason == StopReason::Ended ? in.address : in.next_address();
    }
    return flow != Flow::Pause;
  }

  bool fail_to_fetch() {
    x_.reason = StopReason::MemoryFault;
    x_.last_fault = {.address = x_.wave->pc, .lanes = x_.exec()};
    return false;
  }

  TraceCache traces_;
  Execution x_;
  Observation observation_{x_};
  uint64_t left_ = 0;
};

Interpreter::Interpreter(GlobalMemory& memory, CodeCache& code, Gate& gate)
    : loop_(std::make_unique<Loop>(memory, code, gate)) {}

Interpreter::~Interpreter() = default;

RunResult Interpreter::run(WaveState& wave, ByteSpan lds, uint64_t budget, FirstBreakpoint first,
                           const Watching& watching) {
  return loop_->run(wave, lds, budget, first, watching);
}

JointResult Interpreter::run_together(std::span<WaveState*> waves, ByteSpan lds, uint64_t quantum,
                                      uint64_t budget, const Watching& watching,
                                      JointListener* listener) {
  return listener != nullptr
             ? loop_->run_together<true>(waves, lds, quantum, budget, watching, listener)
             : loop_->run_together<false>(waves, lds, quantum, budget, watching, nullptr);
}

void Interpreter::observe(std::span<InstructionObserver* const> observers) {
  loop_->observe(observers);
}

std::span<const WatchHit> Interpreter::watch_hits() const { return loop_->watch_hits(); }

}  // namespace wavestep::vgpu
