#include "vgpu/isa/operands.h"

#include <algorithm>
#include <numeric>

#include "vgpu/isa/dependence.h"
#include "vgpu/isa/mode.h"
#include "vgpu/isa/modifiers.h"
#include "vgpu/isa/ops/relative.h"
#include "vgpu/isa/translator.h"

namespace wavestep::vgpu {
namespace {

bool is_register(File file) { return file <= File::Scalar; }

Slots slots_of(const Source& source, unsigned dwords) {
  return is_register(source.file) ? Slots{slot_of(source.file, source.value), dwords} : Slots{};
}

/// Nothing unless M0 is added to its register numbers.
std::optional<Relative> relativity_of(const Instruction& in) {
  const std::string_view name = in.operation->name.substr(2);
  if (!name.starts_with("movrel") && !name.starts_with("swaprel")) return std::nullopt;
  if (name.starts_with("movrels_")) return Relative::Source;
  if (name.starts_with("movreld_")) return Relative::Destination;
  return name.starts_with("movrelsd_b") ? Relative::Both : Relative::Apart;
}

/// Nothing if a register is out of range.
std::optional<Instruction> resolved(Instruction in, Relative which, const WaveState& wave) {
  static const Operation &kScalar = named("s_mov_b32"), &kScalarPair = named("s_mov_b64"),
                         &kVector = named("v_mov_b32"), &kSwap = named("v_swap_b32");
  const RelativeSteps steps(which, wave);
  const unsigned dwords = in.operation->result.dwords;
  const uint64_t count = in.vector_alu ? wave.vgpr_count : wave.arch->sgprs;
  const uint64_t source = uint64_t{in.sources[0].value} + steps.source;
  const uint64_t destination = uint64_t{in.destination.index} + steps.destination;
  if ((steps.source != 0 && source + dwords > count) ||
      (steps.destination != 0 && destination + dwords > count)) {
    return std::nullopt;
  }
  in.sources[0].value = source;
  in.destination.index = destination;
  if (in.vector_alu) {
    in.operation = in.operation->name.starts_with("v_swap") ? &kSwap : &kVector;
  } else {
    in.operation = dwords == 1 ? &kScalar : &kScalarPair;
  }
  return in;
}

}  // namespace

std::array<Slots, 3> address_registers(const Instruction& in) {
  const std::string_view name = in.operation->name;
  const auto base = [&](unsigned dwords) {
    return Slots{slot_of(File::Scalar, in.scalar), dwords};
  };
  const Source& vector = in.sources[0];
  if (name.starts_with("ds_")) return {slots_of(vector, 1)};
  if (name.starts_with("s_")) return {Slots{}, base(2), slots_of(in.sources[2], 1)};
  if (name.starts_with("scratch_")) return {slots_of(vector, 1), base(in.has_base ? 1 : 0)};
  if (name.starts_with("flat_") || name.starts_with("global_"))
    return {slots_of(vector, in.has_base ? 1 : 2), base(in.has_base ? 2 : 0)};
  return {slots_of(vector, in.has_index + in.has_offset), base(2), slots_of(in.sources[2], 1)};
}

RegisterSet registers_of(const Instruction& in, const WaveState& wave) {
  if (in.dual)
    return registers_of(in.dual->first, wave) | registers_of(in.dual->second, wave) |
           (in.dual->postponed.file == File::None ? RegisterSet() : ~RegisterSet());
  if (relativity_of(in) || (in.vector_alu && indexes_registers(wave))) return ~RegisterSet();

  RegisterSet registers;
  const auto add = [&](Slots slots) {
    for (unsigned i = 0; i < slots.count; ++i) registers.set(slots.first + i);
  };
  const Operation& operation = *in.operation;
  const Dependence& dependence = dependence_of(operation);
  for (unsigned index = 0; index < 3; ++index) {
    add(slots_of(in.sources[index], operation.sources[index].dwords));
    if (in.sources[index].file == File::Status) registers.set(kSccSlot);
  }
  add(slots_of({.value = in.destination.index, .file = in.destination.file},
               operation.result.dwords));
  if (dependence.shape == Shape::Memory) std::ranges::for_each(address_registers(in), add);
  if (!dependence.flag.empty())
    add(in.vector_alu ? Slots{slot_of(File::Scalar, in.scalar), 2} : Slots{kSccSlot, 1});
  if (dependence.reads(Term::Scc)) registers.set(kSccSlot);
  if (dependence.reads(Term::Vcc)) add({slot_of(File::Scalar, kVcc), 2});
  return registers;
}

void each_part(const Instruction& in, const WaveState& wave,
               const std::function<void(const Instruction&)>& visit) {
  static const Operation& kMove = named("v_mov_b32");
  if (in.dual) {
    for (Instruction half : {in.dual->first, in.dual->second}) {
      half.address = in.address;
      visit(half);
    }
    if (in.dual->postponed.file == File::None) return;
    const Destination held = in.dual->first.destination;
    return visit({.destination = in.dual->postponed,
                  .sources = {Source{.value = held.index, .file = held.file}},
                  .operation = &kMove,
                  .vector_alu = true,
                  .address = in.address});
  }
  std::optional<Instruction> plain;
  if (const std::optional<Relative> which = relativity_of(in)) {
    plain = resolved(in, *which, wave);
  } else if (in.vector_alu && !in.operation->has(Matrix) && indexes_registers(wave)) {
    plain = with_indexed_registers(wave, in);
  } else {
    return visit(in);
  }
  if (plain) visit(*plain);
}

uint64_t stack_pointer_of(const WaveState& wave) {
  constexpr unsigned kStackPointer = 32;
  const bool counts_all_lanes = wave.arch->scratch == ScratchScheme::BufferDescriptor;
  return wave.scalars[kStackPointer] / (counts_all_lanes ? wave.lane_count : 1);
}

Row source_lanes(Execution& x, const Instruction& in, unsigned moved) {
  // The instruction itself moves the lanes' numbers, in rows that its modifiers leave alone.
  constexpr uint8_t kFrom = 8, kTo = 9;
  static const Operation& kMove = named("v_mov_b32");
  Instruction rehearsal = in;
  if (dependence_of(*in.operation).shape != Shape::Permutes)
    rehearsal = {.operation = &kMove, .dpp = in.dpp};
  rehearsal.sources[moved] = {.value = kFrom, .file = File::Temporary};
  rehearsal.destination = {File::Temporary, kTo};
  std::iota(x.temporaries[kFrom].begin(), x.temporaries[kFrom].end(), 1);
  Row& lanes = x.temporaries[kTo];
  lanes.fill(kLaneKept + 1);
  handler_for(rehearsal)(x, rehearsal);
  for (uint32_t& lane : lanes) lane = lane == 0 ? kNoSourceLane : lane - 1;
  return lanes;
}

}  // namespace wavestep::vgpu
