#include "vgpu/check/order/tallies.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "vgpu/device/range_allocator.h"
#include "vgpu/isa/dependence.h"
#include "vgpu/isa/execution.h"
#include "vgpu/isa/interpreter.h"
#include "vgpu/isa/operands.h"

namespace wavestep::vgpu {
namespace {

constexpr unsigned kLongestRound = 2048, kMostRounds = 6;

/// Calls `visit(slot, lanes)` for each register that differs, until it gives false.
template <class Visit>
bool each_difference(const WaveState& a, const WaveState& b, Visit visit) {
  if (a.scc != b.scc && !visit(kSccSlot, kAllLanes)) return false;
  for (unsigned i = 0; i < kScalarCount; ++i) {
    if (a.scalars[i] != b.scalars[i] && !visit(kFirstScalarSlot + i, kAllLanes)) return false;
  }
  for (unsigned i = 0; i < a.vgpr_count + a.agpr_count; ++i) {
    if (std::memcmp(&a.rows[i], &b.rows[i], a.lane_count * sizeof(uint32_t)) == 0) continue;
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < a.lane_count; ++lane) {
      if (a.rows[i][lane] != b.rows[i][lane]) lanes |= lane_bit(lane);
    }
    if (!visit(i < a.vgpr_count ? i : kFirstAgprSlot + i - a.vgpr_count, lanes)) return false;
  }
  return true;
}

/// A world in which nothing else happens, and in which nothing that a wave does is seen.
class Sandbox final : public GlobalMemory, public Gate {
 public:
  struct alignas(kPageSize) Page : std::array<uint32_t, kPageSize / 4> {};

  explicit Sandbox(MemoryMap& memory) : memory_(memory) {}

  std::map<uint64_t, Page> pages;
  bool has_met_outside = false;

 private:
  std::optional<Window> translate(uint64_t address) override {
    const AddressRange range = AddressRange{0, kPageSize} + (address & ~(kPageSize - 1));
    const auto [page, is_new] = pages.try_emplace(range.begin);
    const ByteSpan bytes = writable_bytes_of(page->second);
    has_met_outside |= is_new && memory_.read(range.begin, bytes) != kPageSize;
    return Window{range, bytes.data(), true};
  }
  bool read_indirect(uint64_t, ByteSpan) override { return false; }
  bool write_indirect(uint64_t, ByteView) override { return false; }

  uint64_t shader_clock() override { return real_time_clock(); }
  uint64_t real_time_clock() override {
    has_met_outside = true;
    return 0;
  }
  void interrupt(uint32_t) override { has_met_outside = true; }

  MemoryMap& memory_;
};

/// Spreads the tallies to all that is computed from them.
class Tracer final : public InstructionObserver {
 public:
  Tracer() { all_.set(); }

  Tallies tallies;
  bool has_effect = false;  ///< A tally has steered the wave, or left it.

 private:
  const RegisterSet* followed_registers() override { return &all_; }

  bool has_tally(Slots slots, LaneMask lanes) const {
    return std::ranges::any_of(std::span(tallies.registers).subspan(slots.first, slots.count),
                               [&](LaneMask tally) { return (tally & lanes) != 0; });
  }
  void set(unsigned slot, LaneMask lanes, bool is_tally) {
    LaneMask& tally = tallies.registers[slot];
    if (slot >= kFirstScalarSlot && slot != kTemporarySlot) lanes = kAllLanes;
    tally = is_tally ? tally | lanes : tally & ~lanes;
  }

  bool reads_tally(const Instruction& in, const Dependence& dependence, LaneMask lanes) const {
    const auto reads = [&](Term leaf) {
      return dependence.reads(leaf) || dependence.flag.has(leaf);
    };
    bool found = (reads(Term::Scc) && has_tally({kSccSlot, 1}, kAllLanes)) ||
                 (reads(Term::Vcc) && has_tally({slot_of(File::Scalar, kVcc), 2}, kAllLanes));
    for (unsigned i = 0; i < in.sources.size(); ++i) {
      const Source& source = in.sources[i];
      found |=
          source.file == File::Status ||
          (source.file <= File::Scalar &&
           has_tally({slot_of(source.file, source.value), in.operation->sources[i].dwords}, lanes));
    }
    return found || (reads(Term::Previous) && has_tally(results_of(in), lanes));
  }

  static Slots results_of(const Instruction& in) {
    if (in.destination.file > File::Scalar) return {};
    return {slot_of(in.destination.file, in.destination.index), in.operation->result.dwords};
  }

  Verdict before_instruction(Execution& x, const Instruction& in) override;
  Verdict before_access(const Access& access) override;

  RegisterSet all_;
};

Verdict Tracer::before_instruction(Execution& x, const Instruction& in) {
  const Dependence& dependence = dependence_of(*in.operation);
  const LaneMask exec = x.exec();
  if (dependence.shape == Shape::Memory) {
    for (const Slots slots : address_registers(in)) has_effect |= has_tally(slots, exec);
    return Verdict::GoOn;
  }
  // Anything but a plain operation on whole registers is taken to mix all lanes and clear none.
  const bool is_plain = dependence.shape == Shape::Lanewise && in.dpp.control == Dpp::kOff &&
                        !in.output.any() && !in.operation->result.is_16_bit();
  const LaneMask lanes = is_plain && in.vector_alu ? exec : kAllLanes;
  const bool is_tally = reads_tally(in, dependence, lanes);
  has_effect |= is_tally && (!dependence.steering.empty() || dependence.shape == Shape::Swaps);

  const Slots results = results_of(in);
  if (is_tally || is_plain || dependence.shape == Shape::ReadsLane) {
    for (unsigned i = 0; i < results.count; ++i) set(results.first + i, lanes, is_tally);
  }
  if (!dependence.flag.empty()) {
    const Slots flag = in.vector_alu
                           ? Slots{slot_of(File::Scalar, in.scalar), x.wave->lane_count / 32}
                           : Slots{kSccSlot, 1};
    for (unsigned i = 0; i < flag.count; ++i) set(flag.first + i, kAllLanes, is_tally);
  }
  has_effect |= has_tally({slot_of(File::Scalar, kExec), 2}, kAllLanes);
  return Verdict::GoOn;
}

Verdict Tracer::before_access(const Access& access) {
  const Instruction& in = access.instruction;
  const LaneMask lanes = access.addresses.lanes;
  const bool is_load = access.direction == Direction::Load;
  const Destination data = access.registers;
  const unsigned dwords = (access.size + 3) / 4;
  if (access.space != Space::Private || data.file == File::None) {
    for (const unsigned i : {1, 2}) {
      const Source& source = in.sources[i];
      has_effect |=
          holds_rows(source.file) &&
          has_tally({slot_of(source.file, source.value), in.operation->sources[i].dwords}, lanes);
    }
    if (access.direction == Direction::Store || in.operation->movement.part != Part::Whole) {
      return Verdict::GoOn;
    }
    for (unsigned i = 0; data.file != File::None && i < dwords; ++i) {
      set(slot_of(data.file, data.index + i), lanes, false);
    }
    return Verdict::GoOn;
  }
  const bool is_whole = access.size % 4 == 0;
  for_each_lane(lanes, [&](unsigned lane) {
    for (unsigned i = 0; i < dwords; ++i) {
      const unsigned slot = slot_of(data.file, data.index + i);
      const uint64_t word =
          access.wave.private_memory.begin +
          swizzle_private(access.address(lane) / 4 * 4 + 4 * i, lane, access.wave.lane_count);
      if (is_load) {
        if (tallies.words.contains(word) || in.operation->movement.part == Part::Whole) {
          set(slot, lane_bit(lane), tallies.words.contains(word));
        }
      } else if (has_tally({slot, 1}, lane_bit(lane))) {
        tallies.words.insert(word);
      } else if (is_whole) {
        tallies.words.erase(word);
      }
    }
  });
  return Verdict::GoOn;
}

/// False unless the wave comes back to where it is.
bool go_round(Interpreter& interpreter, WaveState& wave, ByteSpan lds) {
  const uint64_t pc = wave.pc;
  const std::vector<Call> calls = wave.calls;
  for (unsigned i = 0; i < kLongestRound; ++i) {
    if (interpreter.run(wave, lds, 1, FirstBreakpoint::Ignore).reason > StopReason::Yield) break;
    if (wave.pc == pc &&
        std::ranges::equal(wave.calls, calls, {}, &Call::return_address, &Call::return_address)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::unique_ptr<Tallies> find_tallies(const WaveState& wave, ByteView lds, Machine& machine) {
  Sandbox sandbox(machine.memory);
  Tracer tracer;
  Interpreter interpreter(sandbox, machine.code, sandbox);
  InstructionObserver* const observer = &tracer;
  interpreter.observe({&observer, 1});
  WaveState copy = wave;
  Bytes local(lds.begin(), lds.end());
  Tallies& tallies = tracer.tallies;
  // The first round only brings in the pages.
  if (!go_round(interpreter, copy, local)) return nullptr;

  for (unsigned round = 0; round < kMostRounds; ++round) {
    const WaveState before = copy;
    const auto pages_before = sandbox.pages;
    const Tallies assumed = tallies;
    if (!go_round(interpreter, copy, local) || tracer.has_effect || sandbox.has_met_outside) break;

    each_difference(before, copy, [&](unsigned slot, LaneMask lanes) {
      tallies.registers[slot] |= lanes;
      return true;
    });
    for (const auto& [address, page] : pages_before) {
      const Sandbox::Page& now = sandbox.pages[address];
      for (size_t i = 0; i < page.size(); ++i) {
        if (page[i] != now[i]) tallies.words.insert(address + 4 * i);
      }
    }
    if (!std::ranges::all_of(tallies.words,
                             [&](uint64_t word) { return wave.private_memory.contains(word); })) {
      break;
    }
    if (tallies == assumed) return std::make_unique<Tallies>(tallies);
  }
  return nullptr;
}

bool have_same_registers(const WaveState& a, const WaveState& b, const Tallies* tallies) {
  return a.pc == b.pc && a.mode == b.mode && a.awaited_round == b.awaited_round &&
         a.calls.size() == b.calls.size() &&
         each_difference(a, b, [&](unsigned slot, LaneMask lanes) {
           return tallies != nullptr && (lanes & ~tallies->registers[slot]) == 0;
         });
}

}  // namespace wavestep::vgpu
