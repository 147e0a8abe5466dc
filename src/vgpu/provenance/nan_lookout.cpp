#include "vgpu/provenance/nan_lookout.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace wavestep::vgpu::provenance {
namespace {

bool is_in(const RegisterSet& registers, const Source& source) {
  return source.file <= File::Scalar && registers.test(slot_of(source.file, source.value));
}

bool holds_nan_constant(const NanMemory& memory, const Source& source) {
  return source.file == File::Constant ? is_nan_constant(source.value)
                                       : is_in(memory.constants, source);
}

bool is_move(const Instruction& in) {
  const std::string_view name = in.operation->name;
  return name.ends_with("_mov_b32") || name.starts_with("v_accvgpr_");
}

bool has_all_of(const Row& row, uint32_t bits) {
  uint32_t found = 0;
  for (const uint32_t each : row) found |= static_cast<uint32_t>((each & bits) == bits);
  return found != 0;
}

/// Quick, and true for more: whether an operand, in any lane, is an infinity or a NaN.
bool may_have_special_operand(Execution& x, const Instruction& in, const Signature& signature) {
  for (unsigned i = 0; i < 3; ++i) {
    if (!signature.sources[i]) continue;
    const Format format = *signature.sources[i];
    const bool is_widened = in.sources[i].select >= Select::WidenedWord0;
    const unsigned dwords = holds_rows(in.sources[i].file) || !in.operation->has(Matrix)
                                ? in.operation->sources[i].dwords
                                : 1;
    for (unsigned dword = format == Format::Double ? 1 : 0; dword < dwords; ++dword) {
      const Row& row = x.read(in, i, dword);
      const uint32_t exponent = format == Format::Half || is_widened ? 0x7c00 : 0x7f80;
      if (has_all_of(row, exponent << 16)) return true;
      if ((format <= Format::Brain || is_widened) && has_all_of(row, exponent)) return true;
    }
  }
  return false;
}

/// Likewise, for the operations that can make a NaN of finite numbers.
bool may_be_outside_domain(Execution& x, const Instruction& in, const Signature& signature) {
  const Format format = signature.sources[0].value_or(Format::Float);
  const unsigned top = format == Format::Double ? 1 : 0;
  switch (signature.arithmetic) {
    case Arithmetic::Root:
    case Arithmetic::ReciprocalRoot:
    case Arithmetic::Logarithm:
      return format == Format::Half || in.sources[0].negate ||
             has_all_of(x.read(in, 0, top), 0x8000'0000);
    case Arithmetic::Divide:
      return format == Format::Half || std::ranges::any_of(x.read(in, 1, top), [](uint32_t bits) {
               return (bits & 0x7f80'0000) == 0;
             });
    default: return false;
  }
}

bool is_nan(const Operand& operand) { return std::isnan(operand.value); }

LaneMask lanes_that_test_nan(Execution& x, const Instruction& in) {
  LaneMask lanes = 0;
  for_each_lane(x.exec(), [&](unsigned lane) {
    if (std::ranges::any_of(operands_of(x, in, {.top = {.lane = lane}}), is_nan))
      lanes |= lane_bit(lane);
  });
  return lanes;
}

LaneMask lanes_that_get_constant(Execution& x, const Instruction& in, const NanMemory& memory) {
  if (!in.vector_alu) return 0;
  const bool is_first = holds_nan_constant(memory, in.sources[0]);
  if (is_move(in)) return is_first ? x.exec() : 0;
  const bool is_second = holds_nan_constant(memory, in.sources[1]);
  if ((!is_first && !is_second) || !is_choice(in)) return 0;
  const LaneMask seconds = x.scalar_pair(in.sources[2]);
  return x.exec() & ((is_first ? ~seconds : 0) | (is_second ? seconds : 0));
}

void remember(const Instruction& in, const WaveState& wave, Arithmetic arithmetic,
              NanMemory& memory) {
  constexpr size_t kMostEvents = 256;
  ++memory.time;
  while (!memory.recent.empty() && (memory.recent.size() > kMostEvents ||
                                    memory.time - memory.recent.front().time > kLongestRoutine)) {
    memory.recent.pop_front();
  }
  if (in.destination.file > File::Scalar) return;
  const bool is_constant = holds_nan_constant(memory, in.sources[0]) && is_move(in);
  const unsigned slot = slot_of(in.destination.file, in.destination.index);
  for (unsigned i = 0; i < result_registers(in, wave) && slot + i < kSlotCount; ++i) {
    memory.constants.set(slot + i, is_constant);
    memory.reciprocals.set(slot + i, arithmetic == Arithmetic::Reciprocal);
  }
}

// A routine that is given a NaN may give back a constant one, and may make several on the way to
// one result. Only in a loop does the maker's address not grow.
void add_precedents(findings::MadeNan& made, NanMemory& memory) {
  const auto last_making =
      std::ranges::find(memory.recent | std::views::reverse, false, &NanMemory::Event::is_test);
  for (const NanMemory::Event& event : memory.recent) {
    if (event.is_test ? made.is_constant
                      : event.place.pc < made.place.pc && &event == &*last_making)
      made.precedents.push_back(event);
  }
  LaneMask publishers = 0;
  for (const findings::MadeNan::Use& use : made.uses) {
    if (use.kind == findings::MadeNan::Use::Kind::Published) publishers |= use.lanes;
  }
  if (publishers != 0) memory.recent.push_back({{made.place, publishers}, memory.time});
}

std::string describe_making(const Instruction& in, std::span<const Operand> operands,
                            const NanMemory& memory) {
  if (signature_of(*in.operation).arithmetic == Arithmetic::Multiply) {
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].top && memory.reciprocals.test(operands[i].top->slot))
        return describe_as_division(operands, i);
    }
  }
  return describe(*in.operation, operands);
}

}  // namespace

std::optional<findings::MadeNan> NanLookout::examine(Execution& x, const Instruction& in,
                                                     ByteView lds, NanMemory& memory) {
  const Signature& signature = signature_of(*in.operation);
  std::optional<findings::MadeNan> made;
  if (signature.arithmetic == Arithmetic::None) {
    if (const LaneMask lanes = lanes_that_get_constant(x, in, memory))
      made = examine_constant(x, in, lds, lanes);
  } else if (signature.arithmetic == Arithmetic::Compare) {
    if (may_have_special_operand(x, in, signature)) {
      if (const LaneMask lanes = lanes_that_test_nan(x, in))
        memory.recent.push_back({{place_of(*x.wave, in.address), lanes}, memory.time, true});
    }
  } else if (signature.result && signature.arithmetic != Arithmetic::Scale &&
             (may_have_special_operand(x, in, signature) ||
              may_be_outside_domain(x, in, signature))) {
    made = examine_arithmetic(x, in, lds, memory);
  }
  remember(in, *x.wave, signature.arithmetic, memory);
  if (!made || made->uses.empty()) return std::nullopt;
  add_precedents(*made, memory);
  return made;
}

std::optional<findings::MadeNan> NanLookout::examine_arithmetic(Execution& x, const Instruction& in,
                                                                ByteView lds,
                                                                const NanMemory& memory) {
  const WaveState& wave = *x.wave;
  const WaveState* after = fate_.rehearse(wave, in.address, lds);
  if (after == nullptr) return std::nullopt;
  const bool is_matrix = in.operation->has(Matrix);
  if (is_matrix && std::ranges::any_of(operands_of(x, in, {}), is_nan)) return std::nullopt;

  findings::MadeNan made{place_of(wave, in.address)};
  std::vector<Number> nans;
  for_each_lane(is_matrix ? wave.all_lanes : x.exec(), [&](unsigned lane) {
    for (const Number& result : results_of(in, wave, lane)) {
      if (!std::isnan(result.read(*after))) continue;
      const std::vector<Operand> operands =
          is_matrix ? std::vector<Operand>() : operands_of(x, in, result);
      if (std::ranges::any_of(operands, is_nan)) continue;
      nans.push_back(result);
      made.arithmetic.emplace(lane, describe_making(in, operands, memory));
    }
  });
  made.uses = fate_.uses_of(nans, false);
  return made;
}

std::optional<findings::MadeNan> NanLookout::examine_constant(Execution& x, const Instruction& in,
                                                              ByteView lds, LaneMask lanes) {
  if (fate_.rehearse(*x.wave, in.address, lds) == nullptr) return std::nullopt;
  std::vector<Number> nans;
  for_each_lane(lanes, [&](unsigned lane) {
    nans.push_back({Format::Float, {slot_of(in.destination.file, in.destination.index), lane}});
  });
  return findings::MadeNan{.place = place_of(*x.wave, in.address),
                           .is_constant = true,
                           .uses = fate_.uses_of(nans, is_move(in))};
}

}  // namespace wavestep::vgpu::provenance
