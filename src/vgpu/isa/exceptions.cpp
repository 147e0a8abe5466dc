// The host's own flags would not do: they cover inactive lanes too, and whatever a handler does on
// the way. So the causes are read off the sources, and off the result rounded up and down.

#include "vgpu/isa/exceptions.h"

#include "vgpu/isa/float_mode.h"
#include "vgpu/isa/mode.h"
#include "vgpu/isa/ops/floats.h"

namespace wavestep::vgpu {
namespace {

/// Sets of the classes that v_cmp_class knows.
constexpr unsigned kSignalling = 0x1, kNan = 0x3, kInfinite = 0x204, kDenormal = 0x90, kZero = 0x60;

/// One float of one lane.
struct Value {
  u64 bits = 0;
  unsigned classes = 0;

  template <class T>
  static Value of(u64 bits) {
    return {to_bits(from_bits<T>(bits)), 1U << class_of(from_bits<T>(bits))};
  }

  bool is(unsigned set) const { return (classes & set) != 0; }
};

/// `second` means nothing to a type that is not packed.
Value value_at(Type type, const FloatRows& rows, unsigned lane, bool second) {
  switch (type.kind) {
    case Kind::Half: return Value::of<Half>(rows[0][lane]);
    case Kind::PackedHalf: return Value::of<Half>(rows[0][lane] >> (second ? 16 : 0));
    case Kind::Float: return Value::of<float>(rows[0][lane]);
    case Kind::PackedFloat: return Value::of<float>(rows[second ? 1 : 0][lane]);
    case Kind::Double: return Value::of<double>(rows[0][lane] | u64{rows[1][lane]} << 32);
    default: return {};
  }
}

/// Operations that depart from the general rules.
enum class Rule : uint8_t { General, Silent, Fixup, IntegerReciprocal, ToInteger };

Rule rule_for(std::string_view name) {
  constexpr std::pair<std::string_view, Rule> kByPrefix[] = {
      {"v_div_scale", Rule::Silent}, {"v_trig_preop", Rule::Silent},
      {"v_pack_", Rule::Silent},     {"v_frexp", Rule::Silent},
      {"v_div_fixup", Rule::Fixup},  {"v_rcp_iflag", Rule::IntegerReciprocal},
      {"v_cvt_i", Rule::ToInteger},  {"v_cvt_u", Rule::ToInteger},
  };
  for (const auto& [prefix, rule] : kByPrefix) {
    if (name.starts_with(prefix)) return rule;
  }
  return Rule::General;
}

class Examination {
 public:
  Examination(Execution& x, const Instruction& in, Handler handler, Rule rule)
      : operation_(*in.operation), rule_(rule), mode_(x.wave->mode) {
    for (unsigned index = 0; index < sources_.size(); ++index) {
      for (unsigned dword = 0; dword < operation_.sources[index].dwords; ++dword) {
        sources_[index][dword] = x.read(in, index, dword);
      }
    }
    if (!operation_.result.is_float()) return;
    result_ = rounded_result(x, in, handler, rounding_for(operation_, mode_));
    above_ = rounded_result(x, in, handler, Rounding::Up);
    below_ = rounded_result(x, in, handler, Rounding::Down);
  }

  unsigned causes_in(unsigned lane) const {
    return causes_in(lane, false) | (is_packed(operation_.result) ? causes_in(lane, true) : 0);
  }

 private:
  unsigned causes_in(unsigned lane, bool second) const {
    // A division's special cases make a NaN of the quotient that v_div_fixup is given.
    Value sources;
    for (unsigned index = rule_ == Rule::Fixup ? 1 : 0; index < sources_.size(); ++index) {
      sources.classes |= value_at(operation_.sources[index], sources_[index], lane, second).classes;
    }
    if (rule_ == Rule::IntegerReciprocal) return sources.is(kZero) ? IntegerDivisionByZero : 0;
    const unsigned invalid = rule_ == Rule::ToInteger ? kNan | kInfinite : kSignalling;
    return (sources.is(invalid) ? InvalidOperation : 0) |
           (sources.is(kDenormal) ? DenormalInput : 0) |
           (operation_.result.is_float() ? causes_in_result(sources, lane, second) : 0);
  }

  unsigned causes_in_result(Value sources, unsigned lane, bool second) const {
    const Type type = operation_.result;
    const Value result = value_at(type, result_, lane, second);
    const Value above = value_at(type, above_, lane, second);
    const Value below = value_at(type, below_, lane, second);
    if (result.is(kNan)) return sources.is(kNan) ? 0 : InvalidOperation;
    if (sources.is(kInfinite | kNan)) return 0;

    // The sign of an exact zero also follows the rounding.
    const bool exact = above.bits == below.bits || (above.is(kZero) && below.is(kZero));
    if (exact && result.is(kInfinite) && sources.is(kZero | kDenormal)) return FloatDivisionByZero;
    const bool rounds_to_nearest = rounding_for(operation_, mode_) == Rounding::Nearest;
    if (rounds_to_nearest ? result.is(kInfinite) : above.is(kInfinite) || below.is(kInfinite)) {
      return Overflow | Inexact;
    }
    const bool is_flushed = result.is(kDenormal) && !keeps_denormal_results(mode_, type.kind);
    if (exact && !is_flushed) return 0;
    return result.is(kZero | kDenormal) ? Underflow | Inexact : Inexact;
  }

  const Operation& operation_;
  Rule rule_;
  uint32_t mode_;
  std::array<FloatRows, 3> sources_{};
  FloatRows result_{};
  FloatRows above_{};
  FloatRows below_{};
};

}  // namespace

void raise_exceptions(Execution& x, const Instruction& in, Handler handler) {
  const Rule rule = rule_for(in.operation->name);
  if (rule == Rule::Silent) return;
  const Examination examination(x, in, handler, rule);
  const unsigned enabled = x.wave->mode >> kModeFirstException & kAllCauses;
  Fault fault;
  for_each_lane(x.exec(), [&](unsigned lane) {
    const unsigned causes = examination.causes_in(lane);
    x.wave->trap_status |= causes;
    fault.causes |= causes & enabled;
    if ((causes & enabled) != 0) fault.lanes |= lane_bit(lane);
  });
  if (fault.lanes == 0) return;
  x.last_fault = fault;
  x.stop(StopReason::ArithmeticException);
}

}  // namespace wavestep::vgpu
