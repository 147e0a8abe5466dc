#include "engine/stack/activation.h"

#include <algorithm>

#include "engine/process/thread_local.h"
#include "support/error.h"
#include "symbols/prologues.h"

namespace wavestep::engine {
namespace {

using symbols::Location;

constexpr uint64_t kWord = 8;

bool survives_host_call(RegisterId id) {
  return id == x86::kRbx || id == x86::kRbp || (x86::kR12 <= id && id <= x86::kR15) ||
         (x86::kEs <= id && id <= x86::kGsBase);
}

std::shared_ptr<const symbols::EntryState> analysis_of(Activation& frame) {
  const Image* const image = frame.image();
  if (image != nullptr && image->is_gpu()) {
    return frame.process().program().prologues(*image).at(frame.pc() - image->bias,
                                                          frame.is_in_call());
  }
  // Outside all code is where a call through a bad pointer ends up, having done nothing else.
  if (frame.is_in_call()) return nullptr;
  return std::make_shared<symbols::EntryState>(symbols::SymbolicWave(frame.lane_count()));
}

}  // namespace

Activation::Activation(Process& process, const Thread& thread, unsigned lane)
    : process_(process),
      thread_(thread),
      lane_(lane),
      pc_(process.pc(thread)),
      image_(process.program().image_at(pc_)) {}

Activation::Activation(Activation& callee, uint64_t pc)
    : process_(callee.process_),
      thread_(callee.thread_),
      lane_(callee.lane_),
      callee_(&callee),
      level_(callee.level_ + 1),
      pc_(pc),
      is_in_call_(!callee.is_signal_trampoline()),
      image_(process_.program().image_at(lookup_pc())),
      history_(callee.history_) {}

std::unique_ptr<Activation> Activation::make_caller() {
  if (is_in_kernel()) return nullptr;
  if (!unwound()) {
    if (thread_.is_wave() && !calls())
      problem_ = "this code has no call-frame information, and cannot be analysed";
    return nullptr;
  }
  const auto& analysis = unwound()->analysis;
  const Location return_address =
      analysis ? analysis->return_address(*this) : unwound()->state.return_address;
  const std::optional<uint64_t> pc = symbols::read_unsigned(return_address, kWord, *this);
  if (!pc) {
    if (const auto address = return_address.address()) {
      problem_ = strfmt("Cannot access memory at address {}", to_string(*address));
    } else if (analysis) {
      problem_ = "the return address is no longer to be found";
    }
    return nullptr;
  }
  // A signal handler may have a stack of its own, anywhere.
  if (callee_ != nullptr && is_in_call_ && !is_signal_trampoline() && depth() >= callee_->depth()) {
    problem_ = "previous frame inner to this frame (corrupt stack?)";
    return nullptr;
  }
  if (*pc == 0 && !analysis && !is_signal_trampoline()) return nullptr;

  std::unique_ptr<Activation> caller(new Activation(*this, *pc));
  if (analysis && !caller->is_plausible_caller()) {
    problem_ = "what should be the return address leads to no caller (corrupt stack?)";
    return nullptr;
  }
  // Read now, while they are one frame away: asked for lazily at the end of a deep stack, they
  // would recurse through all of it.
  if (!thread_.is_wave()) {
    for (RegisterId id = 0; id <= x86::kR15; ++id) {
      if (survives_host_call(id)) caller->read_register(id);
    }
  }
  return caller;
}

const std::optional<Activation::Unwound>& Activation::unwound() {
  if (unwound_) return *unwound_;
  if (image_ != nullptr) {
    if (auto state = image_->module->unwind(context())) {
      return unwound_.emplace(Unwound{std::move(*state)});
    }
  }
  if (!thread_.is_wave()) return unwound_.emplace(unwind_by_convention());
  return unwound_.emplace(calls() ? unwind_by_history() : unwind_by_analysis());
}

std::optional<Activation::Unwound> Activation::unwind_by_analysis() {
  auto analysis = analysis_of(*this);
  return analysis ? std::optional(Unwound{.analysis = std::move(analysis)}) : std::nullopt;
}

bool Activation::is_plausible_caller() {
  const auto analysis = analysis_of(*this);
  return analysis && analysis->fits(*this);
}

bool Activation::is_in_kernel() const {
  if (!thread_.is_wave() || image_ == nullptr) return false;
  const symbols::ElfSymbol* const symbol = image_->symbol_at(lookup_pc());
  return symbol != nullptr && symbol->is_kernel;
}

std::optional<Activation::Unwound> Activation::unwind_by_history() {
  const auto made = calls();
  if (!made || made->empty()) return std::nullopt;
  const target::CallRecord& call = made->back();
  Unwound result{.is_complete = false};
  result.state.return_address = Location::of_value(to_bytes(call.return_address));
  result.state.registers = {
      {amdgpu::kStackPointer, Location::of_value(to_bytes(call.stack_pointer))},
      {amdgpu::kFramePointer, Location::of_value(to_bytes(call.frame_pointer))},
      {amdgpu::exec(lane_count()), Location::of_value(to_bytes(call.exec))},
  };
  return result;
}

std::optional<Activation::Unwound> Activation::unwind_by_convention() {
  const std::optional<uint64_t> stack = read_word(x86::kRsp);
  const std::optional<uint64_t> frame = read_word(x86::kRbp);
  if (!stack) return std::nullopt;

  // Only the call itself has happened at a symbol's first byte, and outside all code, where a
  // call through a bad pointer ends up.
  const auto symbol = process_.program().symbol_at(pc_);
  const bool just_called = !is_in_call_ && (image_ == nullptr || (symbol && symbol->offset == 0));
  if (!just_called && (!frame || *frame < *stack)) return std::nullopt;
  const uint64_t return_slot = just_called ? *stack : *frame + kWord;
  const std::optional<uint64_t> target = process_.read_global<uint64_t>(return_slot);
  if (!target || process_.program().image_at(*target) == nullptr) return std::nullopt;

  Unwound result{.is_complete = just_called};
  result.state.cfa = {return_slot + kWord};
  result.state.return_address = Location::in_memory({return_slot});
  result.state.registers = {{x86::kRsp, Location::of_value(to_bytes(return_slot + kWord))}};
  if (!just_called) result.state.registers.push_back({x86::kRbp, Location::in_memory({*frame})});
  return result;
}

std::optional<std::span<const target::CallRecord>> Activation::calls() {
  target::CallHistory* const source = process_.call_history();
  if (!thread_.is_wave() || source == nullptr) return std::nullopt;
  if (!history_) {
    history_ = std::make_shared<std::vector<target::CallRecord>>(source->calls(thread_.wave.id));
  }
  return std::span(*history_).first(history_->size() - std::min(level_, history_->size()));
}

bool Activation::is_signal_trampoline() {
  return !thread_.is_wave() && unwound() && unwound()->state.is_signal_frame;
}

std::optional<LaneMask> Activation::calling_lanes() {
  if (const auto made = calls())
    return made->empty() ? std::nullopt : std::optional(made->back().exec);
  if (!thread_.is_wave() || is_in_kernel() || !unwound()) return std::nullopt;
  const std::optional<Location> exec = saved_location(amdgpu::exec(lane_count()));
  return exec ? symbols::read_unsigned(*exec, lane_count() / 8, *this) : std::nullopt;
}

bool Activation::includes_lane() {
  if (const std::optional<LaneMask> lanes = calling_lanes()) return has_lane(*lanes, lane_);
  // Where nothing says who made the call, only a lane that is on now is sure to be in it.
  return !thread_.is_wave() || calls() || is_in_kernel() || lane_is_active();
}

int64_t Activation::depth() {
  if (const auto made = calls()) return std::ssize(*made);
  // A GPU's stack grows up, and the host's down.
  if (is_in_kernel()) return -1;
  if (thread_.is_wave()) {
    if (unwound() && !unwound()->analysis) return static_cast<int64_t>(unwound()->state.cfa.offset);
    const auto at_entry = unwound() ? unwound()->analysis->stack_pointer(*this) : std::nullopt;
    return at_entry.value_or(read_word(amdgpu::kStackPointer).value_or(0));
  }
  return -(unwound() ? unwound()->state.cfa.offset : read_word(x86::kRsp).value_or(0) + kWord);
}

std::optional<uint64_t> Activation::read_word(RegisterId id) {
  const std::optional<Bytes> value = read_register(id);
  return value ? std::optional(to_unsigned(*value)) : std::nullopt;
}

size_t Activation::register_size(RegisterId id) {
  return process_.read_register(thread_, id).value_or(Bytes{}).size();
}

std::optional<Location> Activation::saved_location(RegisterId id) {
  if (unwound()->analysis) return unwound()->analysis->locate(id, *this);
  const Location* const location = unwound()->state.find(id);
  return location != nullptr ? std::optional(*location) : std::nullopt;
}

std::optional<Bytes> Activation::read_register(RegisterId id) {
  if (callee_ == nullptr) return process_.read_register(thread_, id);
  if (id == (thread_.is_wave() ? amdgpu::kPc : x86::kRip)) return to_bytes(pc_);
  for (const auto& [known, value] : registers_) {
    if (known == id) return value;
  }

  std::optional<Bytes> value;
  const Unwound& rules = *callee_->unwound();
  if (rules.analysis && !analysis_of(*this)->gets_back(id)) return std::nullopt;
  if (const std::optional<Location> location = callee_->saved_location(id)) {
    symbols::Contents saved = symbols::read_bits(*location, register_size(id) * 8, *callee_);
    if (saved.gaps.empty() && !saved.bytes.empty()) value = std::move(saved.bytes);
  } else if (rules.is_complete && (thread_.is_wave() || survives_host_call(id))) {
    // AMD's compiler gives a rule for every register that a function may change.
    value = callee_->read_register(id);
  }
  return registers_.emplace_back(id, std::move(value)).second;
}

void Activation::write_register(RegisterId id, ByteView value) {
  if (callee_ == nullptr) return process_.write_register(thread_, id, value);
  if (!read_register(id)) fail("Attempt to assign to a register that was not saved.");
  registers_.clear();
  if (const std::optional<Location> location = callee_->saved_location(id)) {
    symbols::write_bits(*location, value, value.size() * 8, *callee_);
  } else {
    callee_->write_register(id, value);
  }
}

size_t Activation::read_memory(Address address, ByteSpan out) {
  return process_.read_memory(thread_, lane_, address, out);
}

size_t Activation::write_memory(Address address, ByteView data) {
  return process_.write_memory(thread_, lane_, address, data);
}

std::optional<uint64_t> Activation::kernel_entry() {
  if (!thread_.is_wave() || thread_.wave.is_stray()) return std::nullopt;
  return process_.dispatch_of(thread_.wave).entry_address;
}

std::optional<uint64_t> Activation::thread_local_block(const symbols::Module& module) {
  for (const ImagePtr& image : process_.program().images()) {
    if (image->module.get() == &module)
      return engine::thread_local_block(process_, thread_, *image);
  }
  return std::nullopt;
}

}  // namespace wavestep::engine
