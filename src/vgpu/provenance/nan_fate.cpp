#include "vgpu/provenance/nan_fate.h"

#include <algorithm>
#include <cmath>

#include "vgpu/isa/operands.h"

namespace wavestep::vgpu::provenance {
namespace {

/// The first is a quiet NaN as a float and as the top of a double, and the second in either of the
/// 16-bit formats.
constexpr uint32_t kWideMark = 0x7ffd'ab67, kNarrowMark = 0x7fd5;
constexpr uint64_t kLongestForecast = 1 << 20, kStretch = 512;
constexpr size_t kMostUses = 256;

}  // namespace

NanFate::NanFate(const Arch& arch, GlobalMemory& memory) : sandbox_(arch, memory) {
  sandbox_.observe(*this);
}

const WaveState* NanFate::rehearse(const WaveState& wave, uint64_t pc, ByteView lds) {
  lanes_ = 0;
  has_narrow_marks_ = false;
  marked_.reset();
  marked_private_.clear();
  sandbox_.load(wave, lds);
  sandbox_.wave().pc = pc;
  return sandbox_.run(1).executed == 1 ? &sandbox_.wave() : nullptr;
}

std::vector<findings::MadeNan::Use> NanFate::uses_of(std::span<const Number> nans,
                                                     bool is_constant) {
  is_constant_ = is_constant;
  for (const Number& nan : nans) {
    lanes_ |= lane_bit(nan.top.lane);
    mark(nan);
  }
  for (uint64_t executed = 0; lanes_ != 0 && (marked_.any() || !marked_private_.empty());) {
    const RunResult result = sandbox_.run(kStretch);
    if (result.reason == StopReason::Ended) break;
    if (executed < kLongestForecast / 2) last_reading_.reset();
    executed += result.executed + 1;
    if (executed < kLongestForecast && result.reason <= StopReason::Yield) continue;
    // One that is carried round a long loop is no leftover.
    if (last_reading_) uses_.push_back(*last_reading_);
    break;
  }
  last_reading_.reset();
  readers_.clear();
  return std::exchange(uses_, {});
}

void NanFate::mark(const Number& number) {
  const bool is_narrow = number.top.width == 16;
  number.top.write(sandbox_.wave(), is_narrow ? kNarrowMark : kWideMark);
  has_narrow_marks_ |= is_narrow;
  marked_.set(number.top.slot);
}

bool NanFate::is_mark(uint32_t bits) const {
  return (bits & 0x7fff'ffff) == kWideMark ||
         (has_narrow_marks_ &&
          ((bits & 0x7fff) == kNarrowMark || (bits >> 16 & 0x7fff) == kNarrowMark));
}

LaneMask NanFate::marked_lanes(unsigned first_slot, unsigned count) {
  LaneMask lanes = 0;
  for (unsigned slot = first_slot; slot < first_slot + count && slot < kFirstScalarSlot; ++slot) {
    for_each_lane(lanes_, [&](unsigned lane) {
      if (is_mark(Cell{slot, lane}.read(sandbox_.wave()))) lanes |= lane_bit(lane);
    });
  }
  return lanes;
}

void NanFate::find_marked_operands(Execution& x, Reader& reader) {
  const Instruction& in = reader.instruction;
  for_each_lane(std::exchange(reader.lanes, 0), [&](unsigned lane) {
    std::vector<Number> results = results_of(in, *x.wave, lane);
    const bool gives_floats = !results.empty();
    if (!gives_floats) results.push_back({.top = {.lane = lane}});
    for (const Number& result : results) {
      for (const Operand& operand : operands_of(x, in, result)) {
        if (!operand.top || !std::isnan(operand.value)) continue;
        if (!is_mark(operand.top->read(*x.wave))) continue;
        reader.lanes |= lane_bit(lane);
        if (gives_floats) reader.results.push_back(result);
      }
    }
  });
}

Verdict NanFate::before_instruction(Execution& x, const Instruction& in) {
  if (holds_rows(in.destination.file) && in.destination.file != File::Temporary) {
    const unsigned slot = slot_of(in.destination.file, in.destination.index);
    for (unsigned i = 0; i < result_registers(in, *x.wave); ++i) changing_.set(slot + i);
  }
  if (in.operation->movement.size != 0) return Verdict::Follow;

  Reader reader{in};
  for (unsigned i = 0; i < 3; ++i) {
    const Source& source = in.sources[i];
    if (source.file > File::Accumulator) continue;
    reader.lanes |=
        marked_lanes(slot_of(source.file, source.value), in.operation->sources[i].dwords);
  }
  reader.lanes &= x.exec();
  if (reader.lanes == 0) return Verdict::Follow;
  if (in.operation->has(Matrix) || in.destination.file == File::Temporary) {
    note(Use::Kind::Consumed, in.address, reader.lanes);
    return Verdict::Follow;
  }
  if (signature_of(*in.operation).sources[0]) find_marked_operands(x, reader);
  readers_.push_back(std::move(reader));
  return Verdict::Follow;
}

void NanFate::after_instruction() {
  WaveState& wave = sandbox_.wave();
  for (const Reader& reader : readers_) {
    const Instruction& in = reader.instruction;
    // Not every operation keeps a payload.
    for (const Number& result : reader.results) {
      if (std::isnan(result.read(wave))) mark(result);
    }
    const unsigned slot = slot_of(in.destination.file, in.destination.index);
    // A routine that has made a NaN gives back a constant one in its place.
    for_each_lane(is_choice(in) && !is_constant_ ? reader.lanes : 0, [&](unsigned lane) {
      if (const Cell result{slot, lane}; is_nan_constant(result.read(wave)))
        mark({Format::Float, result});
    });
    const LaneMask passed = reader.lanes & marked_lanes(slot, result_registers(in, wave));
    // Unoptimised code leaves stale values in the unused halves of integers' operands.
    if (signature_of(*in.operation).sources[0]) {
      note(Use::Kind::Consumed, in.address, reader.lanes & ~passed);
    } else if (is_constant_ && is_choice(in)) {
      for_each_lane(passed, [&](unsigned lane) { Cell{slot, lane}.write(wave, 0x7ff8'0000); });
    }
    if (passed != 0) last_reading_ = {Use::Kind::Consumed, place_of(wave, in.address), passed};
  }
  readers_.clear();
  for (unsigned slot = 0; slot < kFirstScalarSlot && changing_.any(); ++slot) {
    if (changing_.test(slot)) marked_.set(slot, marked_lanes(slot, 1) != 0);
    changing_.reset(slot);
  }
}

Verdict NanFate::before_access(const Access& access) {
  const LaneMask lanes = access.addresses.lanes;
  const Destination data =
      access.direction == Direction::Atomic
          ? Destination{access.instruction.sources[1].file,
                        static_cast<uint8_t>(access.instruction.sources[1].value)}
          : access.registers;
  const unsigned count = (access.size + 3) / 4;
  const bool has_data = data.file <= File::Accumulator;
  const unsigned slot = slot_of(data.file, data.index);
  const bool writes = access.direction != Direction::Load;

  if (access.space != Space::Private) {
    if (!writes) return Verdict::GoOn;
    const LaneMask published = has_data ? lanes & marked_lanes(slot, count) : 0;
    note(Use::Kind::Published, access.instruction.address, published);
    lanes_ &= ~published;
    if (access.space == Space::Local) return Verdict::GoOn;
    spared_ |= lanes;
    return Verdict::Spare;
  }

  if (!has_data || (lanes & lanes_) == 0) return Verdict::GoOn;
  const uint64_t first = access.address(std::countr_zero(lanes & lanes_)) / 4;
  Verdict verdict = Verdict::GoOn;
  for (unsigned i = 0; i < count; ++i) {
    if (!writes) {
      if (marked_private_.empty()) continue;
      changing_.set(slot + i);
      verdict = Verdict::Follow;
    } else if (const LaneMask kept = lanes & marked_lanes(slot + i, 1); kept != 0) {
      marked_private_.insert(first + i);
      note(Use::Kind::Kept, access.instruction.address, kept);
    } else if (access.size >= 4 && (lanes_ & ~lanes) == 0) {
      marked_private_.erase(first + i);
    }
  }
  return verdict;
}

void NanFate::before_return(const WaveState& wave) {
  marked_private_.erase(marked_private_.lower_bound(stack_pointer_of(wave) / 4),
                        marked_private_.end());
}

void NanFate::note(Use::Kind kind, uint64_t pc, LaneMask lanes) {
  if (lanes == 0) return;
  const findings::CodePlace place = place_of(sandbox_.wave(), pc);
  const auto known = std::ranges::find(uses_, place, &Use::place);
  if (known != uses_.end()) {
    known->lanes |= lanes;
  } else if (uses_.size() < kMostUses || kind == Use::Kind::Published) {
    uses_.push_back({kind, place, lanes});
  }
}

}  // namespace wavestep::vgpu::provenance
