#include "engine/watch/watchpoint.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"
#include "values/type_traits.h"

namespace wavestep::engine {
namespace {

using values::Value;

/// Whole bytes or a bit-field.
bool is_in_memory(const Value& value) {
  const std::optional<symbols::Location> location = value.location();
  return location && location->pieces.size() == 1 &&
         location->pieces[0].kind == symbols::Piece::Kind::Memory;
}

Value referent_of(const Value& value, values::Context& context) {
  const symbols::Type* type = value.type()->stripped();
  if (!type->is_reference()) return value;
  return Value::at(type->target,
                   values::to_address(value.as(context.types().data_pointer()), context));
}

}  // namespace

Watchpoint::Watchpoint(const Surroundings& surroundings, const View& view, std::string_view text,
                       bool by_location)
    : surroundings_(&surroundings), expression_(values::Expression::parse(text, view.context())) {
  if (view.has_frame()) {
    const Frame& frame = view.frame();
    owner_ = frame.activation->thread();
    lane_ = frame.activation->lane();
    depth_ = frame.activation->depth();
    function_ = frame.function;
    if (const Frame* caller = view.stack().real_caller_of(frame)) return_address_ = caller->pc();
    if (const Image* image = frame.image()) {
      bindings_.module = image->module;
      bindings_.site = {.address = view.context().vantage().pc, .function = frame.function};
    }
  }

  WatchContext home = context();
  if (view.has_frame()) home.bind_from(view.context());
  expression_.type(home);  // Binds also the names that this evaluation passes over.
  bindings_.uses_frame |= names_a_member();
  // A device variable has no place until its code is loaded, and then never another.
  if (by_location && !home.awaits_code()) {
    subject_ = referent_of(expression_.evaluate(view.context()), view.context());
    if (!is_in_memory(*subject_)) fail("Attempt to take address of value not located in memory.");
    pin();
  }
  evaluate(home);
  needs_every_step_ = !subject_ && !bindings_.copies.empty();
  if (inputs_.empty() && !needs_every_step_ && !home.awaits_code()) {
    expression_.evaluate(home);  // Its own error says more, if it has one.
    fail("Cannot watch constant value `{}'.", text);
  }
}

/// Whether it reads other memory once `this` and a lambda's captures are out of sight.
bool Watchpoint::names_a_member() const {
  Watchpoint with = *this;
  Watchpoint without = *this;
  if (without.bindings_.names.erase("this") + without.bindings_.names.erase("__closure") == 0) {
    return false;
  }
  with.resample();
  without.resample();
  return with.inputs_ != without.inputs_;
}

void Watchpoint::set_condition(std::string_view text, const View& view) {
  if (text.empty()) return condition_.reset();
  Bindings bindings = bindings_;
  WatchContext trial(*surroundings_, bindings, owner_, lane_);
  if (view.has_frame() && view.frame().activation->thread() == owner_ &&
      find_home(view.stack()) == &view.frame()) {
    trial.bind_from(view.context());
  }
  trial.speak_for(view.context());
  const auto condition = values::Expression::parse(text, trial);
  condition.type(trial);
  condition_ = condition;
  bindings_ = std::move(bindings);
}

bool Watchpoint::condition_holds(ExpressionContext* accessor) {
  if (!condition_) return true;
  const GpuHold hold(depends_on_owner() && owner_.is_wave() ? surroundings_->process : nullptr);
  WatchContext names = context();
  if (accessor != nullptr) names.speak_for(*accessor);
  return condition_->holds(names);
}

void Watchpoint::evaluate(WatchContext& context) {
  context.take_inputs();
  sample_ = {};
  bool has_value = false;
  try {
    const Value value =
        is_pinned_ ? *subject_ : referent_of(expression_.evaluate(context), context);
    subject_ = is_in_memory(value) ? std::optional(value) : std::nullopt;
    inputs_ = context.take_inputs();
    has_value = true;
    sample_ = Sample(value, context);
  } catch (const Error&) {
    // As when a pointer on the way to it is null. That pointer is an input, so this may change.
    if (!has_value) {
      subject_.reset();
      inputs_.clear();
    }
  }
  std::vector<WatchInput> rest = context.take_inputs();
  if (subject_ && subject_->address() && !rest.empty()) {
    rest = {{rest.front().address, values::size_of(subject_->type())}};  // Even past a fault.
  }
  inputs_.insert(inputs_.end(), rest.begin(), rest.end());
  // A computed value, such as a sum, is as much about one of its inputs as about another.
  for (WatchInput& input : std::span(inputs_).last(subject_ ? rest.size() : inputs_.size())) {
    input.is_subject = true;
  }
}

Sample Watchpoint::resample() {
  const GpuHold hold(depends_on_owner() && owner_.is_wave() ? surroundings_->process : nullptr);
  if (!survive_owner()) return sample_;
  Sample before = std::move(sample_);
  WatchContext names = context();
  evaluate(names);
  return before;
}

void Watchpoint::follow_code() {
  const std::vector<WatchInput> before = inputs_;
  Sample earlier = resample();
  // Otherwise a change is one whose report is on its way.
  if (inputs_ == before && earlier.is_readable() && has_seen_process_) sample_ = std::move(earlier);
  has_seen_process_ = surroundings_->process != nullptr;
}

std::optional<std::string> Watchpoint::caveat() const {
  if (needs_every_step_) {
    return "Its value is in registers, so the thread will be single-stepped, which is slow.";
  }
  if (bindings_.copies.empty()) return std::nullopt;
  return strfmt("Changes to {} are not watched: what is in a register keeps its present value.",
                join(bindings_.copies, " and "));
}

const Frame* Watchpoint::find_home(Stack& stack) const {
  for (size_t level = 0; const Frame* frame = stack.at(level); ++level) {
    const int64_t depth = frame->activation->depth();
    if (depth < depth_) break;
    if (depth == depth_ && frame->function == function_) return frame;
  }
  return nullptr;
}

void Watchpoint::read_registers() {
  Stack stack(*surroundings_->process, owner_, lane_);
  const Frame* frame = bindings_.uses_frame ? find_home(stack) : &stack.innermost();
  if (frame == nullptr) return;
  ExpressionContext home(*surroundings_, stack, *frame);
  for (const std::string& name : bindings_.copies) {
    const std::optional<Value> value =
        name.starts_with('$') ? home.find_dollar(name.substr(1)) : home.find_local(name);
    // Between its uses, an optimised variable is nowhere. It has not changed for that.
    if (value && value->read(home).gaps.empty()) bindings_.names[name] = value->snapshot(home);
  }
}

std::optional<uint64_t> Watchpoint::return_address() const {
  return bindings_.uses_frame ? return_address_ : std::nullopt;
}

bool Watchpoint::has_left_frame() const {
  if (!bindings_.uses_frame) return false;
  return Stack(*surroundings_->process, owner_, lane_).innermost().activation->depth() < depth_;
}

bool Watchpoint::is_in_scope() const {
  if (!bindings_.uses_frame || !owner_.is_wave()) return true;
  if (!surroundings_->process->is_alive(owner_)) return false;
  Stack stack(*surroundings_->process, owner_, lane_, function_);
  return find_home(stack) != nullptr;
}

void Watchpoint::pin() {
  is_pinned_ = true;
  bindings_.names.clear();
  bindings_.copies.clear();
  bindings_.uses_frame = false;
}

bool Watchpoint::uses(AddressSpace space) const {
  return std::ranges::any_of(inputs_,
                             [&](const WatchInput& input) { return input.address.space == space; });
}

bool Watchpoint::uses_private_memory() const {
  return uses(AddressSpace::PrivateLane) || uses(AddressSpace::PrivateWave);
}

bool Watchpoint::depends_on_owner() const {
  return bindings_.uses_frame || needs_every_step_ || !bindings_.thread_local_blocks.empty() ||
         uses_private_memory() || uses(AddressSpace::Local);
}

bool Watchpoint::survive_frame() {
  if (!owner_.is_wave() || !subject_) return false;
  std::vector<WatchInput> before = inputs_;
  std::erase_if(inputs_, [](const WatchInput& input) { return !input.is_subject; });
  if (uses_private_memory()) {
    inputs_ = std::move(before);
    return false;
  }
  pin();
  return true;
}

bool Watchpoint::survive_owner() {
  Process* const process = surroundings_->process;
  if (process == nullptr || !depends_on_owner() || process->is_alive(owner_)) return true;
  if (!survive_frame()) return false;
  if (!uses(AddressSpace::Local)) return true;
  for (const target::Wave& wave : process->gpu().waves()) {
    if (!Thread::of_wave(wave).shares_workgroup_with(owner_)) continue;
    owner_ = Thread::of_wave(wave);
    return true;
  }
  return false;
}

bool Watchpoint::survive_process() {
  if (depends_on_owner() && (!survive_frame() || uses(AddressSpace::Local))) return false;
  owner_ = Thread::of_host(-1);
  has_seen_process_ = false;
  return true;
}

}  // namespace wavestep::engine
