#include "vgpu/isa/interpreter.h"

#include <algorithm>
#include <utility>

#include "vgpu/isa/execution.h"
#include "vgpu/isa/mode.h"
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
    bool goes_on = budget != 0;
    if (goes_on && first == FirstBreakpoint::Ignore) goes_on = run_instruction(first);
    if (budget > kLongestTrace) {
      while (goes_on && left_ >= kLongestTrace) goes_on = run_traces();
    } else {
      while (goes_on && left_ != 0) goes_on = run_instruction(FirstBreakpoint::Stop);
    }
    return result_of(budget);
  }

  JointResult run_together(std::span<WaveState*> waves, ByteSpan lds, uint64_t quantum,
                           uint64_t budget, const Watching& watching) {
    x_.memory.attach(lds, watching);
    uint64_t executed = 0;
    for (bool some_wait = true; some_wait && executed < budget;) {
      some_wait = false;
      for (unsigned index = 0; index < waves.size(); ++index) {
        if (waves[index] == nullptr) continue;
        x_.memory.enter(*waves[index], watching.wave + index);
        x_.attach(*waves[index]);
        left_ = quantum;
        while (run_traces() && left_ >= kLongestTrace) {
        }
        executed += quantum - left_;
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

  // These give false if the run ends. Either way they leave the pc right.

  [[gnu::noinline]] bool run_instruction(FirstBreakpoint breakpoint) {
    traces_.refresh();
    const Instruction* in = traces_.instruction_at(x_.wave->pc);
    if (in == nullptr) return fail_to_fetch();
    if (breakpoint == FirstBreakpoint::Stop && x_.exec() != 0 &&
        traces_.has_breakpoint(in->address)) {
      x_.stop(StopReason::Breakpoint);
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
                                      uint64_t budget, const Watching& watching) {
  return loop_->run_together(waves, lds, quantum, budget, watching);
}

std::span<const WatchHit> Interpreter::watch_hits() const { return loop_->watch_hits(); }

}  // namespace wavestep::vgpu
