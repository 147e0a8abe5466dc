#include "symbols/symbolic_wave.h"

#include <algorithm>
#include <span>
#include <utility>

#include "support/lane_mask.h"

namespace wavestep::symbols {
namespace {

using Kind = Word::Kind;
using Action = Operation::Kind;

constexpr unsigned kExec = Operand::kExec;
constexpr uint32_t kAllOnes = ~uint32_t{0};
constexpr unsigned kArgumentVectors = 32;

Word some_lanes(const Word& lanes) { return {Kind::SomeLanes, lanes.origin}; }

bool is_among_callers(const Word& lanes) { return lanes.is_lanes() || lanes == Word::constant(0); }

bool is_on_stack(const Word& word) {
  return word.kind == Kind::Entry && word.origin == SymbolicWave::kStackPointer;
}

Word sum(Word one, Word other) {
  if (one.kind == Kind::Constant) std::swap(one, other);
  const bool is_number = one.kind == Kind::Constant || one.kind == Kind::Code || is_on_stack(one);
  if (!is_number || other.kind != Kind::Constant) return {};
  one.offset += other.offset;
  return one;
}

Word complement(const Word& word) {
  if (word.kind == Kind::Constant) return Word::constant(~word.offset);
  if (word.kind == Kind::OtherLanes) return Word::entry(word.origin);
  return word.kind == Kind::Entry && word.is_lanes() ? Word{Kind::OtherLanes, word.origin} : Word{};
}

Word conjunction(Word one, Word other) {
  if (one.kind == Kind::Constant) std::swap(one, other);
  if (other.kind == Kind::Constant) {
    if (other.offset == kAllOnes) return one;
    if (other.offset == 0) return other;
    if (is_on_stack(one) && one.mask == kAllOnes) {  // A frame is being aligned.
      return {Kind::Entry, one.origin, 0, one.offset, other.offset};
    }
  }
  if (one.is_lanes()) return some_lanes(one);
  return other.is_lanes() ? some_lanes(other) : Word{};
}

/// OR and XOR agree where they matter: both keep a set of the calling lanes within them.
Word disjunction(Word one, Word other, bool is_exclusive) {
  if (one.kind == Kind::Constant) std::swap(one, other);
  if (other == Word::constant(0)) return one;
  if (other == Word::constant(kAllOnes)) return is_exclusive ? complement(one) : other;
  return one.is_lanes() && other.is_lanes() && one.origin == other.origin ? some_lanes(one)
                                                                          : Word{};
}

Word combine(Action action, const Word& one, const Word& other) {
  switch (action) {
    case Action::Move: return one;
    case Action::Not: return complement(one);
    case Action::Add: return sum(one, other);
    case Action::Subtract:
      return other.kind == Kind::Constant ? sum(one, Word::constant(-other.offset)) : Word{};
    case Action::And: return conjunction(one, other);
    case Action::AndNot: return conjunction(one, complement(other));
    default: return disjunction(one, other, action == Action::Xor);
  }
}

Word common(const Word& one, const Word& other) {
  if (one == other) return one;
  const Word either = disjunction(one, other, false);
  return either.is_lanes() ? some_lanes(either) : Word{};
}

Row common(const Row& one, const Row& other) {
  Row row;
  if (one.of_calling_lanes == other.of_calling_lanes) row.of_calling_lanes = one.of_calling_lanes;
  if (one.of_other_lanes == other.of_other_lanes) row.of_other_lanes = one.of_other_lanes;
  for (const auto& [lane, word] : one.spills) {
    const auto match = other.spills.find(lane);
    const Word both = match != other.spills.end() ? common(word, match->second) : Word{};
    if (both.kind != Kind::Unknown) row.spills.emplace(lane, both);
  }
  return row;
}

/// What a copy is worth. A copy of an argument is a variable, which may change through a pointer.
Row copy_of(Row row) {
  if (row.of_calling_lanes < kArgumentVectors) row.of_calling_lanes.reset();
  return row;
}

template <class Value>
void update(Value& value, Value narrower, bool& has_changed) {
  has_changed = has_changed || value != narrower;
  value = std::move(narrower);
}

}  // namespace

Survivors Survivors::by_convention(bool are_scalars_striped) {
  // From register 32 on, eight that the caller saves take turns with eight that the callee does.
  const auto is_odd_stripe = [](unsigned index) { return index / 8 % 2 == 1; };
  Survivors kept;
  for (unsigned i = SymbolicWave::kStackPointer; i < Operand::kVcc; ++i) {
    kept.scalars[i] = !are_scalars_striped || !is_odd_stripe(i) || i >= 96;
  }
  for (unsigned i = kArgumentVectors; i < Operand::kFirstAgpr; ++i) {
    kept.vectors[i] = is_odd_stripe(i);
    kept.vectors[Operand::kFirstAgpr + i] = true;
  }
  return kept;
}

SymbolicWave::SymbolicWave(unsigned lane_count) : lane_count_(lane_count) {
  for (unsigned i = 0; i < Operand::kVcc + lane_count / 32; ++i) scalars_[i] = Word::entry(i);
  for (unsigned i = 0; i < lane_count / 32; ++i) scalars_[kExec + i] = Word::entry(kExec + i);
}

Word SymbolicWave::word(const Operand& operand, unsigned index) const {
  if (operand.kind == Operand::Kind::Scalar && index < operand.count) {
    return scalars_[operand.first + index];
  }
  if (operand.kind != Operand::Kind::Constant) return {};
  return Word::constant(static_cast<uint32_t>(index == 0 ? operand.value : operand.value >> 32));
}

Row SymbolicWave::vector(unsigned index) const {
  const auto written = vectors_.find(index);
  return written != vectors_.end() ? written->second : Row::entry(index);
}

void SymbolicWave::execute(const Operation& operation) {
  switch (operation.kind) {
    case Action::Other:
    case Action::GetPc:
    case Action::End:
      for (const Operand& result : operation.results) forget(result);
      if (operation.kind == Action::GetPc && !operation.results.empty() &&
          operation.results[0].kind == Operand::Kind::Scalar) {
        scalars_[operation.results[0].first] = {.kind = Kind::Code,
                                                .offset = static_cast<uint32_t>(operation.next)};
      }
      return;
    case Action::Compare: return compare(operation);
    case Action::WriteLane: return write_lane(operation);
    case Action::ReadLane: return read_lane(operation);
    case Action::Store: return store(operation);
    case Action::Load: return load(operation);
    case Action::CopyVector:
      if (operation.sources[0].kind != Operand::Kind::Vector) return forget(operation.results[0]);
      return set_vector(operation.results[0].first, copy_of(vector(operation.sources[0].first)));
    default: return compute(operation);
  }
}

void SymbolicWave::forget(const Operand& result) {
  for (unsigned i = result.first; i < result.first + result.count; ++i) {
    if (result.kind == Operand::Kind::Scalar) scalars_[i] = {};
    if (result.kind == Operand::Kind::Vector) set_vector(i, {});
  }
}

void SymbolicWave::compute(const Operation& operation) {
  const Operand& result = operation.results[0];
  const unsigned width = std::min<unsigned>(result.count, 2);
  std::array<Word, 2> values;
  for (unsigned i = 0; i < width; ++i) {
    const Word other =
        operation.saves_exec ? scalars_[kExec + i] : word(operation.sources.back(), i);
    values[i] = combine(operation.kind, word(operation.sources[0], i), other);
  }
  for (unsigned i = 0; i < width; ++i) {
    scalars_[result.first + i] =
        operation.saves_exec ? std::exchange(scalars_[kExec + i], values[i]) : values[i];
  }
}

void SymbolicWave::compare(const Operation& operation) {
  const std::array active{scalars_[kExec], scalars_[kExec + 1]};
  for (const Operand& result : operation.results) {
    for (unsigned i = 0; i < std::min<unsigned>(result.count, 2); ++i) {
      scalars_[result.first + i] = conjunction(active[i], {});
    }
  }
}

void SymbolicWave::write_lane(const Operation& operation) {
  const unsigned index = operation.results[0].first;
  const Word value = word(operation.sources[0]), lane = word(operation.sources[1]);
  Row row;
  if (lane.kind == Kind::Constant) {
    row.spills = vector(index).spills;
    row.spills.erase(lane.offset % lane_count_);
    if (value.kind != Kind::Unknown) row.spills[lane.offset % lane_count_] = value;
  }
  vectors_[index] = std::move(row);
}

void SymbolicWave::read_lane(const Operation& operation) {
  const Word lane = word(operation.sources[1]);
  forget(operation.results[0]);
  const auto row = vectors_.find(operation.sources[0].first);
  if (lane.kind != Kind::Constant || row == vectors_.end() ||
      operation.results[0].kind != Operand::Kind::Scalar) {
    return;
  }
  const auto spill = row->second.spills.find(lane.offset % lane_count_);
  if (spill != row->second.spills.end()) scalars_[operation.results[0].first] = spill->second;
}

std::optional<Slot> SymbolicWave::slot_at(const Operation& operation, size_t first_source,
                                          unsigned word_index) const {
  Slot slot{word(operation.sources[first_source]), operation.is_base_per_lane ? lane_count_ : 1};
  if (!is_on_stack(slot.base)) return std::nullopt;
  const int64_t base_offset = static_cast<int32_t>(std::exchange(slot.base.offset, 0));
  const int64_t in_lane = operation.sources[first_source + 1].value + int64_t{4} * word_index;
  slot.offset = base_offset * slot.scale + in_lane * lane_count_;
  return slot;
}

void SymbolicWave::store(const Operation& operation) {
  const Operand& data = operation.sources[0];
  for (unsigned i = 0; i < data.count; ++i) {
    const std::optional<Slot> slot = slot_at(operation, 1, i);
    if (!slot) return;
    Row row = blend(slots_[*slot], copy_of(vector(data.first + i)));
    if (row == Row{}) {
      slots_.erase(*slot);
    } else {
      slots_[*slot] = std::move(row);
    }
  }
}

void SymbolicWave::load(const Operation& operation) {
  const Operand& result = operation.results[0];
  for (unsigned i = 0; i < result.count; ++i) {
    const std::optional<Slot> slot = slot_at(operation, 0, i);
    const auto stored = slot ? slots_.find(*slot) : slots_.end();
    set_vector(result.first + i, stored != slots_.end() ? stored->second : Row{});
  }
}

void SymbolicWave::set_vector(unsigned index, const Row& value) {
  Row row = blend(vector(index), value);
  // Only an epilogue gives a register its first value back, and there all calling lanes are on.
  if (value.of_calling_lanes == index && scalars_[kExec].is_lanes()) row.of_calling_lanes = index;
  vectors_[index] = std::move(row);
}

Row SymbolicWave::blend(const Row& old, const Row& value) const {
  const auto exec = std::span(scalars_).subspan(kExec, lane_count_ / 32);
  const auto is_all = [&](Kind kind) {
    return std::ranges::all_of(exec, [&](const Word& half) { return half.kind == kind; });
  };
  Row row = common(old, value);
  if (is_all(Kind::Constant)) {
    const LaneMask on = exec.front().offset | LaneMask{exec.back().offset} << 32;
    if (on == ~LaneMask{0}) return value;
    row.spills = old.spills;
    std::erase_if(row.spills, [&](const auto& spill) { return has_lane(on, spill.first); });
    for (const auto& spill : value.spills) {
      if (has_lane(on, spill.first)) row.spills.insert(spill);
    }
  } else if (is_all(Kind::OtherLanes)) {
    row.of_calling_lanes = old.of_calling_lanes;
    row.of_other_lanes = value.of_other_lanes;
  } else if (std::ranges::all_of(exec, is_among_callers)) {
    if (is_all(Kind::Entry)) row.of_calling_lanes = value.of_calling_lanes;
    row.of_other_lanes = old.of_other_lanes;
  }
  return row;
}

void SymbolicWave::finish_call(const Survivors& survivors) {
  for (unsigned i = 0; i < kExec; ++i) {
    if (!survivors.scalars[i]) scalars_[i] = {};
  }
  for (unsigned i = 0; i < Operand::kVectors; ++i) {
    if (!survivors.vectors[i]) vectors_[i] = {.of_other_lanes = vector(i).of_other_lanes};
  }
  const Word& top = scalars_[kStackPointer];
  std::erase_if(slots_, [&](const auto& entry) {
    const Slot& slot = entry.first;
    return sum(slot.base, Word::constant(top.offset)) == top &&
           slot.offset >= int64_t{static_cast<int32_t>(top.offset)} * slot.scale;
  });
}

bool SymbolicWave::merge(const SymbolicWave& other) {
  bool has_changed = false;
  for (unsigned i = 0; i < Operand::kScalars; ++i) {
    update(scalars_[i], common(scalars_[i], other.scalars_[i]), has_changed);
  }
  for (const auto& [index, row] : other.vectors_) vectors_.try_emplace(index, Row::entry(index));
  for (auto& [index, row] : vectors_) update(row, common(row, other.vector(index)), has_changed);
  for (auto& [slot, row] : slots_) {
    const auto match = other.slots_.find(slot);
    update(row, match != other.slots_.end() ? common(row, match->second) : Row{}, has_changed);
  }
  return has_changed;
}

Survivors SymbolicWave::survivors() const {
  Survivors kept;
  for (unsigned i = 0; i < kExec; ++i) kept.scalars[i] = scalars_[i] == Word::entry(i);
  for (unsigned i = 0; i < Operand::kVectors; ++i) kept.vectors[i] = vector(i) == Row::entry(i);
  return kept;
}

}  // namespace wavestep::symbols
