#include "symbols/call_frames.h"

#include <algorithm>

#include "support/error.h"
#include "support/scope_exit.h"
#include "symbols/expression.h"

namespace wavestep::symbols {
namespace {

/// One row of rules, applied to one frame.
class Unwinding : public ExpressionContext {
 public:
  Unwinding(const FrameRules& rules, uint64_t load_bias, FrameAccess& frame)
      : ExpressionContext(frame, load_bias), rules_(rules) {
    if (!rules.cfa_register) {
      cfa_ = evaluate_location(rules.cfa_expression, *this).address();
    } else if (const auto base = frame.read_register(*rules.cfa_register)) {
      cfa_ = Address{to_unsigned(*base) + rules.cfa_offset, rules.cfa_space};
    }
  }

  std::optional<Address> cfa() override { return cfa_; }

  Location entry_register(RegisterId id) override {
    const auto rule = rules_.registers.find(id);
    if (rule == rules_.registers.end()) return Location::in_register(id);

    // A vector register's rule uses that of EXEC. Nothing sound goes deeper.
    if (!cfa_ || depth_ == 2) return Location::undefined(kNotSaved);
    ++depth_;
    const ScopeExit leave([&] { --depth_; });
    return apply(id, rule->second);
  }

 private:
  Location apply(RegisterId id, const RegisterRule& rule) {
    switch (rule.kind) {
      using enum RegisterRule::Kind;
      case Undefined: break;
      case Same: return Location::in_register(id);
      case InRegister: return Location::in_register(rule.operand);
      case AtOffset: return Location::in_memory(*cfa_ + rule.operand);
      case IsOffset: return Location::of_value(to_bytes(cfa_->offset + rule.operand));
      case AtExpression: return evaluate_location(rule.expression, *this, cfa_);
      case IsExpression:
        if (const auto value = evaluate_location(rule.expression, *this, cfa_).address()) {
          return Location::of_value(to_bytes(value->offset));
        }
    }
    return Location::undefined(kNotSaved);
  }

  const FrameRules& rules_;
  std::optional<Address> cfa_;
  unsigned depth_ = 0;
};

std::optional<FrameRules> search(const FrameSection& section,
                                 const Lazy<std::vector<FrameEntry>>& index, uint64_t pc) {
  const auto& entries = index.get([&] { return list_frame_entries(section); });
  const auto next = std::ranges::upper_bound(entries, pc, {}, &FrameEntry::begin);
  if (next == entries.begin()) return std::nullopt;
  return read_frame_rules(section, std::prev(next)->offset, pc);
}

}  // namespace

std::optional<CallerState> CallFrames::unwind(uint64_t pc, uint64_t load_bias,
                                              FrameAccess& frame) const {
  const std::optional<FrameRules>& rules = rules_at(pc);
  if (!rules) return std::nullopt;
  Unwinding unwinding(*rules, load_bias, frame);
  if (!unwinding.cfa()) return std::nullopt;

  CallerState caller{.cfa = *unwinding.cfa(), .is_signal_frame = rules->is_signal_frame};
  caller.registers.reserve(rules->registers.size() + 1);
  for (const auto& [id, rule] : rules->registers) {
    caller.registers.push_back({id, unwinding.entry_register(id)});
  }
  const Location* return_address = caller.find(rules->return_register);
  caller.return_address = return_address ? *return_address : Location::undefined(kNotSaved);

  // The CFA is the caller's stack pointer. Only a GPU has its stack outside global memory.
  const bool is_host = caller.cfa.space == AddressSpace::Global;
  const RegisterId stack_pointer = is_host ? x86::kRsp : amdgpu::kStackPointer;
  if (caller.find(stack_pointer) == nullptr && caller.cfa.space != AddressSpace::PrivateLane) {
    Bytes value = to_bytes(caller.cfa.offset);
    value.resize(is_host ? sizeof(uint64_t) : sizeof(uint32_t));
    caller.registers.push_back({stack_pointer, Location::of_value(std::move(value))});
  }
  return caller;
}

std::optional<Address> CallFrames::cfa(uint64_t pc, uint64_t load_bias, FrameAccess& frame) const {
  const std::optional<FrameRules>& rules = rules_at(pc);
  return rules ? Unwinding(*rules, load_bias, frame).cfa() : std::nullopt;
}

Location CallFrames::entry_register(RegisterId id, uint64_t pc, uint64_t load_bias,
                                    FrameAccess& frame) const {
  const std::optional<FrameRules>& rules = rules_at(pc);
  return rules ? Unwinding(*rules, load_bias, frame).entry_register(id) : Location::undefined();
}

const std::optional<FrameRules>& CallFrames::rules_at(uint64_t pc) const {
  const auto [cached, is_new] = rules_.try_emplace(pc);
  if (is_new) cached->second = read_rules(pc);
  return cached->second;
}

std::optional<FrameRules> CallFrames::read_rules(uint64_t pc) const {
  try {
    const FrameSection& eh_frame = sections_.eh_frame;
    const auto entry = search_frame_table(sections_.eh_frame_hdr, pc);
    auto rules = entry ? read_frame_rules(eh_frame, *entry - eh_frame.address, pc)
                       : search(eh_frame, eh_entries_, pc);
    return rules ? rules : search(sections_.debug_frame, debug_entries_, pc);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace wavestep::symbols
