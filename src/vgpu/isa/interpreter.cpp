#include "vgpu/isa/interpreter.h"

#include <utility>

#include "vgpu/isa/decoder.h"
#include "vgpu/isa/execution.h"
#include "vgpu/isa/mode.h"

namespace wavestep::vgpu {

void stop_as_illegal(Execution& x, const Instruction&) { x.stop(StopReason::IllegalInstruction); }

void stop_as_unimplemented(Execution& x, const Instruction&) {
  x.stop(StopReason::UnimplementedInstruction);
}

void stop_at_breakpoint(Execution& x, const Instruction& in) {
  if (x.exec() == 0) return execute_carefully(x, in);
  x.stop(StopReason::Breakpoint);
}

void do_nothing(Execution&, const Instruction&) {}

class Interpreter::Loop {
 public:
  Loop(GlobalMemory& memory, CodeCache& code, Gate& gate) : code_(code), x_(memory, gate) {}

  RunResult run(WaveState& wave, ByteSpan lds, uint64_t budget, FirstBreakpoint first,
                const Watching& watching) {
    attach(wave, lds, watching);
    if (budget == 0) return {};
    uint64_t left = budget;
    const Slot* slot = enter(wave.pc, left);
    if (slot != nullptr && first == FirstBreakpoint::Ignore) {
      execute_carefully(x_, slot->instruction);
      slot = follow(*slot, left);
    }
    while (slot != nullptr) slot = run_known_path(slot, left);
    RunResult result{x_.reason, budget - left, x_.trap_id};
    if (x_.reason == StopReason::MemoryFault || x_.reason == StopReason::ApertureViolation ||
        x_.reason == StopReason::ArithmeticException) {
      result.fault = x_.last_fault;
    }
    return result;
  }

  std::span<const WatchHit> watch_hits() const { return x_.memory.watch_hits(); }

 private:
  struct RecentPage {
    uint64_t address = 0;
    const Slot* slots = nullptr;
  };

  void attach(WaveState& wave, ByteSpan lds, const Watching& watching) {
    if (const uint64_t count = code_.invalidations(); !generation_ || count != invalidations_) {
      invalidations_ = count;
      generation_ = code_.current();
      recent_pages_.fill({});
    }
    x_.wave = &wave;
    x_.files = {wave.rows.data(), wave.rows.data() + wave.vgpr_count, x_.temporaries.data()};
    x_.reason = StopReason::BudgetSpent;
    x_.memory.attach(wave, lds, watching);
    adopt_mode(x_);
  }

  /// The hot loop. Runs up to the first instruction that leads somewhere not yet known.
  const Slot* run_known_path(const Slot* slot, uint64_t& budget_left) {
    uint64_t left = budget_left;
    if (left == 0) {
      x_.wave->pc = slot->instruction.address;
      return nullptr;
    }
    for (;; --left) {
      const Instruction& in = slot->instruction;
      Handler handler = slot->entry.load(std::memory_order_relaxed);
      if (x_.vgpr_limit == 0 || in.vgprs > x_.vgpr_limit || in.agprs > x_.agpr_limit) [[unlikely]] {
        if (handler != stop_at_breakpoint) handler = execute_carefully;
      }
      handler(x_, in);
      if (left == 1) break;
      if (x_.flow != Flow::Next) [[unlikely]] {
        const Slot* target = slot->target.load(std::memory_order_acquire);
        if (x_.flow != Flow::Branch || target == nullptr) break;
        x_.flow = Flow::Next;
        slot = target;
        continue;
      }
      slot += in.dwords;
    }
    budget_left = left;
    return follow(*slot, budget_left);
  }

  /// Accounts for the instruction just run and gives the next, or null with the pc set.
  const Slot* follow(const Slot& slot, uint64_t& left) {
    const Instruction& in = slot.instruction;
    switch (std::exchange(x_.flow, Flow::Next)) {
      case Flow::Next: --left; return &slot + in.dwords;
      case Flow::Branch: --left; return branch(slot, left);
      case Flow::NextPage: return branch(slot, left);
      case Flow::Jump: --left; return enter(x_.wave->pc, left);
      case Flow::Pause:
        --left;
        x_.wave->pc = x_.reason == StopReason::Ended ? in.address : in.next_address();
        return nullptr;
      case Flow::Stop: break;
    }
    x_.wave->pc = in.address;
    return nullptr;
  }

  const Slot* branch(const Slot& from, uint64_t left) {
    const Slot* target = from.target.load(std::memory_order_acquire);
    if (target == nullptr) [[unlikely]] {
      target = enter(from.instruction.address + from.instruction.offset, left);
      from.target.store(target, std::memory_order_release);
    }
    return target;
  }

  /// Null if there is no code at `pc`. That is a fault only if the wave was to run on.
  const Slot* enter(uint64_t pc, uint64_t left) {
    const uint64_t address = pc - pc % CodeCache::kPageSize;
    RecentPage& page = recent_pages_[pc / CodeCache::kPageSize % recent_pages_.size()];
    if (page.address != address || page.slots == nullptr) {
      page = {address, code_.page(*generation_, address)};
    }
    if (page.slots != nullptr) return page.slots + (pc - address) / 4;
    x_.wave->pc = pc;
    if (left != 0) {
      x_.reason = StopReason::MemoryFault;
      x_.last_fault = {.address = pc, .lanes = x_.exec()};
    }
    return nullptr;
  }

  CodeCache& code_;
  uint64_t invalidations_ = 0;
  std::shared_ptr<CodeCache::Generation> generation_;
  std::array<RecentPage, 256> recent_pages_;
  Execution x_;
};

Interpreter::Interpreter(GlobalMemory& memory, CodeCache& code, Gate& gate)
    : loop_(std::make_unique<Loop>(memory, code, gate)) {}

Interpreter::~Interpreter() = default;

RunResult Interpreter::run(WaveState& wave, ByteSpan lds, uint64_t budget, FirstBreakpoint first,
                           const Watching& watching) {
  return loop_->run(wave, lds, budget, first, watching);
}

std::span<const WatchHit> Interpreter::watch_hits() const { return loop_->watch_hits(); }

}  // namespace wavestep::vgpu
