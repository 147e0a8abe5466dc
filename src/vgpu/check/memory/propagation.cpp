#include "vgpu/check/memory/propagation.h"

#include <algorithm>
#include <optional>

#include "vgpu/isa/dependence.h"
#include "vgpu/isa/execution.h"
#include "vgpu/isa/operands.h"

namespace wavestep::vgpu {
namespace {

constexpr unsigned kExecSlot = slot_of(File::Scalar, kExec);

unsigned width_of(Type type) { return type.is_16_bit() ? 16 : 32 * type.dwords; }

Source source_in(Destination destination) {
  return {.value = destination.index, .file = destination.file};
}

/// Of an operand that has `width` bits before this.
Bits selected(Bits whole, unsigned width, const Source& source) {
  const unsigned half = width / 2;
  const auto halves = [&](unsigned low, unsigned high) {
    return joined(whole.field(low * half, half), whole.field(high * half, half), half);
  };
  switch (source.select) {
    case Select::All: return whole;
    case Select::LowTwice: return halves(0, 0);
    case Select::HighTwice: return halves(1, 1);
    case Select::Swapped: return halves(1, 0);
    case Select::WidenedWord0: return whole.field(0, 16);
    case Select::WidenedWord1: return whole.field(16, 16);
    default:
      const Field field = field_of(source.select);
      return whole.field(field.position, field.width, source.sign_extend);
  }
}

/// Puts a result into a part of its register.
Bits placed(Bits part, Field field, Unused unused, Bits before) {
  const uint64_t kept = unused == Unused::Kept ? ~(first_lanes(field.width) << field.position) : 0;
  const Bits rest{0, before.unknown & kept, before.computed & kept};
  return joined(rest, part.field(0, field.width, unused == Unused::SignExtended), field.position);
}

Field field_of(Part part) {
  return {part == Part::HighHalf ? 16U : 0, part == Part::Whole ? 32U : 16};
}

/// One instruction's work on the shadow.
class Propagation {
 public:
  Propagation(Execution& x, const Instruction& in, RegisterShadow& registers)
      : x_(x),
        in_(in),
        operation_(*in.operation),
        dependence_(dependence_of(operation_)),
        registers_(registers),
        exec_(x.exec()) {}

  Use run() {
    switch (dependence_.shape) {
      case Shape::Lanewise:
      case Shape::Elements: in_.vector_alu ? in_each_lane() : once(); break;
      case Shape::Permutes: permute(); break;
      case Shape::ReadsLane: read_lane(); break;
      case Shape::WritesLane: write_lane(); break;
      case Shape::Swaps: swap(); break;
      case Shape::Matrix: multiply_matrices(); break;
      case Shape::Memory: access_memory(); break;
    }
    check_exec();
    return use_;
  }

 private:
  const Marks* marks_of(const Source& source, unsigned dword = 0) const {
    if (source.file > File::Scalar) return nullptr;
    return registers_.find(slot_of(source.file, source.value) + dword);
  }

  Bits dword_of(const Source& source, unsigned dword, unsigned lane) const {
    const bool has_lanes = holds_rows(source.file);
    const uint32_t value = has_lanes ? x_.rows(source)[dword][lane] : x_.scalar(source, dword);
    const Marks* marks = marks_of(source, dword);
    return marks != nullptr ? marks->in_lane(has_lanes ? lane : 0, value) : Bits{value};
  }

  Bits whole(const Source& source, unsigned dwords, unsigned lane = 0) const {
    if (dwords == 0) return {};
    const Bits low = dword_of(source, 0, lane);
    return dwords == 1 ? low : joined(low, dword_of(source, 1, lane), 32);
  }

  bool is_mask(unsigned index) const { return index == 2 && operation_.has(ReadsMask); }
  unsigned mask_dwords() const { return x_.wave->lane_count / 32; }

  Bits operand(unsigned index, unsigned lane) const {
    const Source& source = in_.sources[index];
    const Type type = operation_.sources[index];
    if (is_mask(index)) return whole(source, mask_dwords()).field(lane, 1);
    const unsigned width = width_of(type);
    Bits bits = selected(whole(source, type.dwords, lane), 32 * type.dwords, source).cut(width);
    if (!source.negate && !source.absolute) return bits;
    const uint64_t sign = uint64_t{1} << (width - 1);
    bits.value = (source.absolute ? bits.value & ~sign : bits.value) ^ (source.negate ? sign : 0);
    bits.computed = bits.unknown;
    return bits;
  }

  /// The lanes in which a source may have unknown bits. Also takes note of their origin.
  LaneMask suspects(const Source& source, unsigned dwords, LaneMask wanted) {
    LaneMask lanes = 0;
    for (unsigned dword = 0; dword < dwords; ++dword) {
      const Marks* marks = marks_of(source, dword);
      if (marks == nullptr) continue;
      const LaneMask its = wanted & (holds_rows(source.file) ? marks->lanes : kAllLanes);
      if (its != 0 && origin_.pc == 0) origin_ = marks->origin;
      lanes |= its;
    }
    return lanes;
  }

  Bits result_of(Leaves& leaves) const {
    const unsigned width = width_of(operation_.result);
    if (dependence_.shape == Shape::Lanewise)
      return evaluate(dependence_.result, leaves).cut(width);
    Bits result;
    for (const unsigned position : {0U, width / 2}) {
      Leaves element;
      for (unsigned index = 0; index < 3; ++index)
        element.sources[index] = leaves.sources[index].field(position, width / 2);
      result = joined(result, evaluate(dependence_.result, element).cut(width / 2), position);
    }
    return result;
  }

  void set_scalars(unsigned first_slot, unsigned dwords, Bits value) {
    for (unsigned dword = 0; dword < dwords; ++dword) {
      const Bits part = value.field(32 * dword, 32);
      if (part.unknown == 0) {
        registers_.clear(first_slot + dword);
        continue;
      }
      Marks marks{.origin = origin_};
      marks.set(0, part);
      registers_.merge(first_slot + dword, lane_bit(0), marks);
    }
  }

  unsigned result_slot() const { return slot_of(in_.destination.file, in_.destination.index); }
  unsigned result_dwords() const {
    return in_.destination.file == File::None ? 0 : operation_.result.dwords;
  }

  void once() {
    constexpr Source kCondition{.value = kVcc, .file = File::Scalar};
    Leaves leaves{.exec = {exec_}};
    for (unsigned index = 0; index < 3; ++index) {
      leaves.sources[index] = operand(index, 0);
      suspects(in_.sources[index], operation_.sources[index].dwords, kAllLanes);
    }
    if (dependence_.reads(Term::Scc)) {
      const Marks* scc = registers_.find(kSccSlot);
      leaves.scc = scc != nullptr ? scc->in_lane(0, x_.wave->scc) : Bits{x_.wave->scc};
      if (scc != nullptr) origin_ = scc->origin;
    }
    if (dependence_.reads(Term::Vcc)) {
      leaves.vcc = whole(kCondition, mask_dwords());
      suspects(kCondition, mask_dwords(), kAllLanes);
    }
    if (dependence_.reads(Term::Previous)) {
      leaves.previous = whole(source_in(in_.destination), result_dwords());
      suspects(source_in(in_.destination), result_dwords(), kAllLanes);
    }

    if (const uint64_t unknown = evaluate(dependence_.steering, leaves).unknown; unknown != 0) {
      // It either sets EXEC, and SCC with it, or branches for all lanes.
      const LaneMask undecided = leaves.vcc.unknown != 0 ? leaves.vcc.unknown & exec_ : exec_;
      use_ = {Use::Kind::Branch, dependence_.flag.empty() ? undecided : unknown, origin_};
    }
    leaves.result = result_of(leaves);
    set_scalars(result_slot(), result_dwords(), leaves.result);
    if (!dependence_.flag.empty())
      set_scalars(kSccSlot, 1, evaluate(dependence_.flag, leaves).cut(1));
  }

  /// The lanes that `from` has written, and those of them that get a marked lane's value.
  std::pair<LaneMask, LaneMask> follow_lanes(const Row& from, LaneMask marked) const {
    LaneMask written = 0, tainted = 0;
    for_each_lane(exec_, [&](unsigned lane) {
      if (from[lane] != kLaneKept) written |= lane_bit(lane);
      if (from[lane] < kLanes && has_lane(marked, from[lane])) tainted |= lane_bit(lane);
    });
    return {written, tainted};
  }

  void in_each_lane() {
    std::optional<Row> from;
    LaneMask written = exec_, tainted = 0;
    if (in_.dpp.control != Dpp::kOff) {
      from = source_lanes(x_, in_, 0);
      std::tie(written, tainted) =
          follow_lanes(*from, suspects(in_.sources[0], operation_.sources[0].dwords, kAllLanes));
      origin_.lanes.reset();
    }
    for (unsigned index = from ? 1 : 0; index < 3; ++index) {
      const unsigned dwords = is_mask(index) ? mask_dwords() : operation_.sources[index].dwords;
      tainted |= suspects(in_.sources[index], dwords, written);
    }
    const Source destination = source_in(in_.destination);
    const bool is_part = in_.output.select != Select::All && result_dwords() != 0;
    if (is_part && in_.output.unused == Unused::Kept) tainted |= suspects(destination, 1, written);
    if (tainted == 0) {
      for (unsigned dword = 0; dword < result_dwords(); ++dword)
        registers_.clear(result_slot() + dword, written);
      return set_flags({});
    }

    std::array<Marks, 2> results{Marks{.origin = origin_}, Marks{.origin = origin_}};
    Bits flags;
    Leaves leaves;
    for_each_lane(tainted, [&](unsigned lane) {
      const unsigned first = from ? (*from)[lane] : lane;
      leaves.sources = {first < kLanes ? operand(0, first) : Bits{}, operand(1, lane),
                        operand(2, lane)};
      Bits result = leaves.result = result_of(leaves);
      if (result.unknown != 0 && (in_.output.clamp || in_.output.scale != 0) &&
          dependence_.shape == Shape::Lanewise)
        result = kAnything.cut(width_of(operation_.result));
      if (is_part) {
        result = placed(result, vgpu::field_of(in_.output.select), in_.output.unused,
                        dword_of(destination, 0, lane));
      }
      results[0].set(lane, result.cut(32));
      results[1].set(lane, result.field(32, 32));
      if (!dependence_.flag.empty())
        flags = joined(flags, evaluate(dependence_.flag, leaves).cut(1), lane);
    });
    for (unsigned dword = 0; dword < result_dwords(); ++dword)
      registers_.merge(result_slot() + dword, written, results[std::min(dword, 1U)]);
    set_flags(flags);
  }

  void set_flags(Bits flags) {
    if (dependence_.flag.empty()) return;
    set_scalars(slot_of(File::Scalar, in_.scalar), mask_dwords(), flags);
    if (operation_.name.starts_with("v_cmpx")) set_scalars(kExecSlot, mask_dwords(), flags);
  }

  void permute() {
    const Source& data = in_.sources[dependence_.moved];
    const Row from = source_lanes(x_, in_, dependence_.moved);
    const auto [written, tainted] = follow_lanes(from, suspects(data, 1, kAllLanes));
    LaneMask lost = dependence_.moved != 0 ? suspects(in_.sources[0], 1, written) : 0;
    // Lanes that send, and do not fetch, may reach any other.
    if (lost != 0 && operation_.name == "ds_permute_b32") lost = written;
    origin_.lanes.reset();
    Marks result{.origin = origin_};
    for_each_lane(tainted, [&](unsigned lane) { result.set(lane, dword_of(data, 0, from[lane])); });
    for_each_lane(lost, [&](unsigned lane) { result.set(lane, kAnything.cut(32)); });
    registers_.merge(result_slot(), written, result);
  }

  unsigned chosen_lane() const {
    if (!operation_.sources[1]) return std::countr_zero(exec_) % kLanes;
    return whole(in_.sources[1], 1).value & (x_.wave->lane_count - 1);
  }

  void read_lane() {
    suspects(in_.sources[0], 1, kAllLanes);
    origin_ = origin_.for_lane(chosen_lane());
    origin_.lanes.reset();
    set_scalars(result_slot(), 1, dword_of(in_.sources[0], 0, chosen_lane()));
  }

  void write_lane() {
    const unsigned lane = chosen_lane();
    if (suspects(in_.sources[0], 1, kAllLanes) == 0)
      return registers_.clear(result_slot(), lane_bit(lane));
    Marks marks{.origin = origin_};
    marks.set(lane, dword_of(in_.sources[0], 0, 0));
    registers_.merge(result_slot(), lane_bit(lane), marks);
  }

  Marks copy_of(const Source& source, unsigned dword = 0) const {
    const Marks* marks = marks_of(source, dword);
    return marks != nullptr && holds_rows(source.file) ? *marks : Marks{};
  }

  void swap() {
    const Source& source = in_.sources[0];
    if (!holds_rows(source.file)) return;
    // Halves are not told apart, so they count as known.
    const bool is_whole = !operation_.result.is_16_bit();
    const Marks first = copy_of(source), second = copy_of(source_in(in_.destination));
    registers_.merge(result_slot(), exec_, is_whole ? first : Marks{});
    registers_.merge(slot_of(source.file, source.value), exec_, is_whole ? second : Marks{});
  }

  /// Kernels leave the unused rows of a factor unwritten, so a factor counts only if all of it is.
  void multiply_matrices() {
    const LaneMask all = x_.wave->all_lanes;
    const bool is_lost =
        std::ranges::any_of(std::span(in_.sources).first(2), [&](const Source& of) {
          const unsigned dwords = operation_.sources[&of - in_.sources.data()].dwords;
          for (unsigned dword = 0; dword < dwords; ++dword) {
            if (copy_of(of, dword).lanes != all) return false;
          }
          return suspects(of, 1, all) != 0;
        });
    const Source addend = operation_.has(Sparse) ? source_in(in_.destination) : in_.sources[2];
    for (unsigned dword = 0; dword < result_dwords(); ++dword) {
      Marks sum = copy_of(addend, dword);
      if (is_lost) {
        sum = {.lanes = all, .origin = origin_};
        sum.bits.fill(UINT32_MAX);
      }
      sum.computed = sum.lanes;
      registers_.merge(result_slot() + dword, all, sum);
    }
  }

  void access_memory() {
    for (const Slots slots : address_registers(in_)) {
      for (unsigned slot = slots.first; slot < slots.first + slots.count; ++slot) {
        const Marks* marks = registers_.find(slot);
        if (marks == nullptr || use_.lanes != 0) continue;
        use_ = {Use::Kind::Address, slot < kFirstScalarSlot ? marks->lanes & exec_ : exec_,
                marks->origin};
      }
    }
    const Movement& movement = operation_.movement;
    if (movement.direction == Direction::Atomic && use_.lanes == 0) check_atomic_operands();

    const bool is_scalar = in_.destination.file == File::Scalar;
    for (unsigned dword = 0; dword < result_dwords(); ++dword) {
      if (movement.part == Part::Whole) {
        registers_.clear(result_slot() + dword, is_scalar ? kAllLanes : exec_);
        continue;
      }
      Marks rest = copy_of(source_in(in_.destination), dword);
      for_each_lane(rest.lanes, [&](unsigned lane) {
        rest.set(lane, placed({}, field_of(movement.part), Unused::Kept, rest.in_lane(lane)));
      });
      registers_.merge(result_slot() + dword, exec_, rest);
    }
  }

  void check_atomic_operands() {
    const bool computes = effect_of_atomic(operation_) == AtomicEffect::Computes;
    for (const unsigned index : {1, 2}) {
      for (unsigned dword = 0; dword < operation_.sources[index].dwords; ++dword) {
        const Marks marks = copy_of(in_.sources[index], dword);
        const LaneMask lanes = exec_ & (computes ? marks.lanes : marks.computed);
        if (lanes != 0) use_ = {Use::Kind::Store, lanes, marks.origin};
      }
    }
  }

  /// Turning lanes on and off is how a wave branches.
  void check_exec() {
    for (unsigned dword = 0; dword < 2; ++dword) {
      const Marks* marks = registers_.find(kExecSlot + dword);
      if (marks == nullptr) continue;
      const LaneMask lanes = LaneMask{marks->bits[0]} << 32 * dword & x_.wave->all_lanes;
      use_ = {Use::Kind::Branch, use_.lanes | lanes, marks->origin};
      registers_.clear(kExecSlot + dword);
    }
  }

  Execution& x_;
  const Instruction& in_;
  const Operation& operation_;
  const Dependence& dependence_;
  RegisterShadow& registers_;
  const LaneMask exec_;
  Origin origin_;  ///< Of the first operand that was found to have unknown bits.
  Use use_;
};

unsigned slot_of(const Access& access, unsigned dword) {
  return vgpu::slot_of(access.registers.file, access.registers.index) + dword;
}

}  // namespace

Use propagate(Execution& x, const Instruction& in, RegisterShadow& registers) {
  return Propagation(x, in, registers).run();
}

void mark_loaded(const Access& access, unsigned dword, const Marks& loaded,
                 RegisterShadow& registers) {
  const Movement& movement = access.instruction.operation->movement;
  const unsigned slot = slot_of(access, dword);
  if (access.size >= 4 && !access.is_scalar) return registers.merge(slot, loaded.lanes, loaded);

  const Marks* before = registers.find(slot);
  Marks marks{.origin = loaded.origin};
  for_each_lane(loaded.lanes, [&](unsigned lane) {
    const Bits value =
        loaded.in_lane(lane).field(0, 8 * std::min(access.size, 4U), movement.sign_extends);
    marks.set(access.is_scalar ? 0 : lane,
              placed(value, field_of(movement.part), Unused::Kept,
                     before != nullptr ? before->in_lane(lane) : Bits{}));
  });
  registers.merge(slot, marks.lanes, marks);
}

Marks marks_of_stored(const Access& access, unsigned dword, const RegisterShadow& registers) {
  const Marks* source = registers.find(slot_of(access, dword));
  if (source == nullptr) return {};
  Marks marks = *source;
  marks.clear(~access.addresses.lanes);
  if (access.size >= 4) return marks;
  const unsigned position = field_of(access.instruction.operation->movement.part).position;
  for_each_lane(marks.lanes, [&](unsigned lane) {
    marks.set(lane, marks.in_lane(lane).field(position, 8 * access.size));
  });
  return marks;
}

}  // namespace wavestep::vgpu
