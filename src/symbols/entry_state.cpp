#include "symbols/entry_state.h"

#include <algorithm>
#include <utility>

namespace wavestep::symbols {
namespace {

constexpr uint64_t kWordBits = 32;
constexpr unsigned kStackPointer = SymbolicWave::kStackPointer;

Operand operand_for(RegisterId id, unsigned lanes) {
  const auto run = [](Operand::Kind kind, unsigned first, unsigned count) {
    return Operand{kind, static_cast<uint16_t>(first), static_cast<uint16_t>(count)};
  };
  using enum Operand::Kind;
  if (id == amdgpu::exec(lanes)) return run(Scalar, Operand::kExec, lanes / 32);
  if (id == amdgpu::vcc(lanes)) return run(Scalar, Operand::kVcc, lanes / 32);
  for (unsigned i = 0; i < amdgpu::kMaxSgprs; ++i) {
    if (id == amdgpu::sgpr(i)) return run(Scalar, i, 1);
  }
  if (const unsigned i = id - amdgpu::vgpr(0, lanes); i < amdgpu::kMaxVgprs) {
    return run(Vector, i, 1);
  }
  const unsigned i = id - amdgpu::agpr(0, lanes);
  return i < amdgpu::kMaxVgprs ? run(Vector, Operand::kFirstAgpr + i, 1) : Operand{};
}

Location in_scalar(unsigned index, unsigned lanes) {
  if (index < Operand::kVcc) return Location::in_register(amdgpu::sgpr(index));
  const RegisterId pair = index < Operand::kExec ? amdgpu::vcc(lanes) : amdgpu::exec(lanes);
  return Location::in_register(pair, index % 2 * kWordBits);
}

Location in_vector(unsigned index, unsigned lanes) {
  return Location::in_register(index < Operand::kFirstAgpr
                                   ? amdgpu::vgpr(index, lanes)
                                   : amdgpu::agpr(index - Operand::kFirstAgpr, lanes));
}

uint32_t value_of(const Word& on_stack, uint32_t stack_pointer) {
  return ((stack_pointer + on_stack.padding) & on_stack.mask) + on_stack.offset;
}

Location in_slot(const Slot& slot, uint32_t stack_pointer) {
  const uint64_t base = uint64_t{value_of(slot.base, stack_pointer)} * slot.scale;
  return Location::in_memory({base + slot.offset, AddressSpace::PrivateWave});
}

std::optional<uint32_t> read_word(const Location& location, FrameAccess& frame) {
  return read_unsigned(location, sizeof(uint32_t), frame);
}

void append_word(Location& whole, const Location& word) {
  whole.pieces.push_back(word.truncated(kWordBits).pieces.front());
}

}  // namespace

template <class Visit>
void EntryState::find_word(std::optional<uint32_t> stack_pointer, Visit visit) const {
  const unsigned lanes = wave_.lane_count();
  const auto is_in_row = [&](const Row& row, auto locate) {
    return std::ranges::any_of(row.spills, [&](const auto& spill) {
      return visit(spill.second, [&] { return locate().advanced(spill.first * kWordBits); });
    });
  };
  for (unsigned i = 0; i < Operand::kScalars; ++i) {
    if (visit(wave_.scalars()[i], [&] { return in_scalar(i, lanes); })) return;
  }
  for (const auto& vector : wave_.vectors()) {
    if (is_in_row(vector.second, [&] { return in_vector(vector.first, lanes); })) return;
  }
  if (!stack_pointer) return;
  for (const auto& slot : wave_.slots()) {
    if (is_in_row(slot.second, [&] { return in_slot(slot.first, *stack_pointer); })) return;
  }
}

std::optional<uint32_t> EntryState::stack_pointer(FrameAccess& frame) const {
  std::optional<uint32_t> found;
  find_word(std::nullopt, [&](Word word, auto locate) {
    const uint32_t offset = std::exchange(word.offset, 0);
    if (word == Word::entry(kStackPointer)) found = read_word(locate(), frame);
    if (found) *found -= offset;
    return found.has_value();
  });
  return found;
}

std::optional<LaneMask> EntryState::calling_lanes(FrameAccess& frame) const {
  std::optional<LaneMask> lanes = 0;
  find_word(stack_pointer(frame), [&](const Word& word, auto locate) {
    if (!word.is_lanes()) return false;
    const std::optional<uint32_t> piece = read_word(locate(), frame);
    lanes = piece ? std::optional(*lanes | LaneMask{*piece} << word.origin % 2 * kWordBits)
                  : std::nullopt;
    return !lanes;
  });
  return lanes;
}

Location EntryState::locate_scalars(unsigned first, unsigned count, FrameAccess& frame) const {
  const std::optional<uint32_t> stack = stack_pointer(frame);
  Location whole;
  for (unsigned index = first; index < first + count; ++index) {
    Location found = Location::undefined(kNotSaved);
    find_word(stack, [&](const Word& word, auto locate) {
      if (word != Word::entry(index) || !read_word(locate(), frame)) return false;
      found = locate();
      return true;
    });
    append_word(whole, found);
  }
  return whole;
}

Location EntryState::locate_vector(unsigned index, FrameAccess& frame) const {
  const unsigned lanes = wave_.lane_count();
  std::optional<Location> of_calling, of_others;
  const auto holds_all = [&](const Row& row, auto locate) {
    const bool has_calling = row.of_calling_lanes == index,
               has_others = row.of_other_lanes == index;
    if (has_calling) of_calling = locate();
    if (has_others) of_others = locate();
    return has_calling && has_others;
  };
  for (const auto& vector : wave_.vectors()) {
    if (holds_all(vector.second, [&] { return in_vector(vector.first, lanes); }))
      return *of_calling;
  }
  if (const std::optional<uint32_t> stack = stack_pointer(frame)) {
    for (const auto& slot : wave_.slots()) {
      if (holds_all(slot.second, [&] { return in_slot(slot.first, *stack); })) return *of_calling;
    }
  }
  if (holds_all(wave_.vector(index), [&] { return in_vector(index, lanes); })) return *of_calling;

  // A function saves and changes an ordinary register only in the lanes that called it.
  const auto calling = of_calling && of_others ? calling_lanes(frame) : std::nullopt;
  if (!calling) return Location::undefined(kNotSaved);
  Location whole;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    append_word(whole,
                (has_lane(*calling, lane) ? of_calling : of_others)->advanced(lane * kWordBits));
  }
  return whole;
}

Location EntryState::locate(RegisterId id, FrameAccess& frame) const {
  const auto known = [](auto value) {
    return value ? Location::of_value(to_bytes(*value)) : Location::undefined(kNotSaved);
  };
  const Operand operand = operand_for(id, wave_.lane_count());
  if (operand.kind == Operand::Kind::Other) return Location::undefined(kNotSaved);
  if (operand.kind == Operand::Kind::Vector) return locate_vector(operand.first, frame);
  if (operand.first == kStackPointer) return known(stack_pointer(frame));
  if (operand.first == Operand::kExec) return known(calling_lanes(frame));
  return locate_scalars(operand.first, operand.count, frame);
}

Location EntryState::return_address(FrameAccess& frame) const {
  return locate_scalars(SymbolicWave::kReturnAddress, 2, frame);
}

bool EntryState::gets_back(RegisterId id) const {
  const Operand operand = operand_for(id, wave_.lane_count());
  if (!call_ || operand.kind == Operand::Kind::Other) return false;
  if (operand.kind == Operand::Kind::Vector) return call_->vectors[operand.first];
  return operand.first == Operand::kExec || call_->scalars[operand.first];
}

bool EntryState::fits(FrameAccess& frame) const {
  const std::optional<uint32_t> stack = stack_pointer(frame);
  return std::ranges::all_of(
      std::array{kStackPointer, SymbolicWave::kFramePointer}, [&](unsigned i) {
        const Word& word = wave_.scalars()[i];
        const std::optional<uint32_t> value = read_word(in_scalar(i, wave_.lane_count()), frame);
        if (!value) return true;
        if (word.kind == Word::Kind::Constant) return *value == word.offset;
        return !stack || word.kind != Word::Kind::Entry || word.origin != kStackPointer ||
               *value == value_of(word, *stack);
      });
}

}  // namespace wavestep::symbols
