#include "vgpu/provenance/workbench.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "vgpu/isa/dependence.h"
#include "vgpu/isa/mode.h"
#include "vgpu/isa/modifiers.h"
#include "vgpu/isa/operands.h"

namespace wavestep::vgpu::provenance {
namespace {

bool crosses_lanes(const Instruction& in) {
  const Shape shape = dependence_of(*in.operation).shape;
  return in.dpp.control != Dpp::kOff || shape == Shape::Permutes || shape == Shape::ReadsLane;
}

std::optional<unsigned> slot_if_any(File file, unsigned index) {
  return file <= File::Scalar ? std::optional(slot_of(file, index)) : std::nullopt;
}

}  // namespace

Workbench::Workbench() { observation_.set_observers(std::array<InstructionObserver*, 1>{this}); }

void Workbench::load(const WaveState& state) {
  wave_ = state;
  wave_.mode &= first_lanes(kModeFirstException) | kModeSaturates | kModeGprIndex;
  x_.memory.attach({}, {});
  x_.memory.enter(wave_, 0);
  x_.attach(wave_);
  x_.flow = Flow::Next;
}

void Workbench::execute(const Instruction& in) {
  execute_carefully(x_, in);
  x_.flow = Flow::Next;
}

Workbench::Parts Workbench::parts_of(const Instruction& in, const WaveState& before) {
  Parts parts{.are_concurrent = !in.repeated};
  if (in.repeated) {
    Instruction join = in;
    join.handler = in.operation->handler;
    parts.trials.push_back({join, before});
    run(parts.trials.back());
    wave_.set_exec(wave_.exec() & ~before.exec());
    for (const Instruction& repeated : *in.repeated) {
      if (repeated.operation->movement.size != 0 || repeated.vector_alu)
        parts.trials.push_back({repeated, wave_});
      if (repeated.operation->movement.size == 0) execute(repeated);
    }
    std::ranges::reverse(parts.trials);
    return parts;
  }
  each_part(in, before, [&](Instruction part) {
    if (part.sources[0].file == File::Temporary) return;
    if (part.destination.file == File::Temporary) part.destination = in.dual->postponed;
    part.handler = handler_for(part);
    parts.trials.push_back({std::move(part), before});
    // Its registers are named outright now.
    parts.trials.back().before.mode &= ~kModeGprIndex;
  });
  return parts;
}

std::vector<Touch> Workbench::touches_of(const Trial& trial) {
  load(trial.before);
  observation_.attach();
  observation_.execute(trial.instruction);
  return std::exchange(touches_, {});
}

Verdict Workbench::before_access(const Access& access) {
  Touch touch{access.space, access.direction, access.size, access.addresses.lanes};
  for_each_lane(touch.lanes, [&](unsigned lane) { touch.addresses[lane] = access.address(lane); });
  (access.direction == Direction::Store ? touch.stored : touch.filled) =
      slot_if_any(access.registers.file, access.registers.index);
  if (access.direction == Direction::Atomic) {
    // Unlike all others, this compare-and-swap has the value to compare with first.
    const bool is_swapped =
        access.instruction.operation->name.find("cmpst_") != std::string_view::npos;
    const Source& data = access.instruction.sources[is_swapped ? 2 : 1];
    touch.stored = slot_if_any(data.file, data.value);
  }
  touches_.push_back(touch);
  return Verdict::Stop;
}

const WaveState& Workbench::run(const Trial& trial) {
  load(trial.before);
  execute(trial.instruction);
  return wave_;
}

bool Workbench::passes(const Trial& trial, const Cell& source, const Cell& target, uint32_t bits) {
  if (source.read(trial.before) != bits) return false;
  load(trial.before);
  source.write(wave_, bits ^ 1);
  execute(trial.instruction);
  return target.read(wave_) == (bits ^ 1);
}

std::optional<Cell> Workbench::source_of(const Trial& trial, const Cell& target) {
  const uint32_t bits = target.read(run(trial));
  if (passes(trial, target, target, bits)) return target;

  const RegisterSet registers = registers_of(trial.instruction, trial.before);
  const LaneMask lanes =
      crosses_lanes(trial.instruction) ? trial.before.all_lanes : lane_bit(target.lane);
  std::vector<Cell> sources;
  for (unsigned slot = 0; slot < kFirstScalarSlot + kExec; ++slot) {
    if (!registers.test(slot)) continue;
    for_each_lane(slot < kFirstScalarSlot ? lanes : lane_bit(0), [&](unsigned lane) {
      for (unsigned position = target.position % 8; position + target.width <= 32; position += 8) {
        const Cell source{slot, lane, position, target.width};
        if (passes(trial, source, target, bits)) sources.push_back(source);
      }
    });
  }
  // The mask that clears a sign has the exponent of a NaN.
  if (sources.size() > 1) {
    std::erase_if(sources, [&](const Cell& source) {
      const uint32_t whole = Cell{source.slot, source.lane}.read(trial.before);
      return whole == 0x7fff'ffff || whole == 0x7fff'7fff || whole == 0x7fff;
    });
  }
  // A sum of zeros comes from neither of them more than from the other.
  return sources.size() == 1 ? std::optional(sources.front()) : std::nullopt;
}

std::vector<Operand> Workbench::operands_of(const Trial& trial, const Number& result) {
  load(trial.before);
  return provenance::operands_of(x_, trial.instruction, result);
}

std::optional<Operand> Workbench::decisive(const Trial& trial, const Number& result,
                                           std::span<const Operand> specials) {
  Trial tamed = trial;
  for (const Operand& special : specials) {
    if (!special.top) continue;
    const Cell exponent = Number{special.format, *special.top}.exponent();
    exponent.write(tamed.before, first_lanes(exponent.width - 1));
  }
  for (const Operand& special : specials) {
    load(tamed.before);
    if (special.top) special.top->write(wave_, special.top->read(trial.before));
    execute(trial.instruction);
    if (!std::isfinite(result.read(wave_))) return special;
  }
  return std::nullopt;
}

}  // namespace wavestep::vgpu::provenance
