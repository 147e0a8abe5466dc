#include "vgpu/isa/translator.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "vgpu/isa/fusion.h"
#include "vgpu/isa/memory_steps.h"
#include "vgpu/isa/mode.h"
#include "vgpu/isa/modifiers.h"

namespace wavestep::vgpu {
namespace {

/// Half of what an `Operand` can name, since more may come before they are dropped.
constexpr size_t kMaxConstants = 1 << 15;

bool is_unconditional_branch(const Instruction& in) {
  static const Handler kBranch = named("s_branch").handler;
  return in.handler == kBranch;
}

Step* carefully(Execution& x, Step* step) {
  const uint32_t mode = x.wave->mode;
  execute_carefully(x, *step->instruction);
  return x.flow != Flow::Next || x.wave->mode != mode ? step : next(x, step);
}

Step* breakpoint(Execution& x, Step* step) {
  if (x.exec() == 0) return next(x, step);
  x.stop(StopReason::Breakpoint);
  return step;
}

template <Flow Onward>
Step* end_of_trace(Execution& x, Step* step) {
  return leave_trace(x, step, Onward);
}

bool involves_floats(const Operation& operation) {
  return operation.result.is_float() || std::ranges::any_of(operation.sources, &Type::is_float);
}

bool needs_care(const Execution& x, const Instruction& in) {
  const WaveState& wave = *x.wave;
  if (lacks_registers(wave, in)) return true;
  if (in.dual && wave.lane_count == kLanes) return true;
  if (x.vgpr_limit != 0) return false;
  return in.dual ||
         (in.vector_alu && ((wave.mode & kModeGprIndex) != 0 || involves_floats(*in.operation)));
}

bool is_packed_16_bit(Type type) {
  return type.kind == Kind::PackedShort || type.kind == Kind::PackedHalf;
}

/// Whether `Translator::modified` can give the source.
bool is_translatable(const Instruction& in, unsigned index) {
  const Source& source = in.sources[index];
  const Type type = in.operation->sources[index];
  if (source.file == File::Status) return false;
  if (index == 2 && in.operation->has(ReadsMask))
    return !source.is_modified() && (source.file == File::Scalar || source.value == source.high);
  if (!source.is_modified()) return true;
  if (is_packed_16_bit(type) || in.operation->has(Unmodified)) return false;
  return type.dwords == 2 || source.select <= Select::All;
}

/// Which of its dwords a source of two gives as its first or its second.
unsigned selected_dword(Select select, unsigned dword) {
  if (select == Select::LowTwice) return 0;
  if (select == Select::HighTwice) return 1;
  return select == Select::Swapped ? 1 - dword : dword;
}

/// The sources that are in a file, as `RowStep::broadcasts` counts them.
unsigned sources_in(File file, const Draft& draft) {
  unsigned sources = 0;
  for (unsigned i = 0; i < draft.step.sources.size(); ++i)
    sources |= unsigned{draft.step.sources[i].file() == file} << i;
  // A lane mask is the last, and is read as it is.
  return draft.operation->has(ReadsMask) ? sources & 3 : sources;
}

}  // namespace

std::optional<uint64_t> successor_of(const Instruction& in) {
  static const std::array kLeaving = {named("s_endpgm").handler, named("s_barrier").handler,
                                      named("s_setpc_b64").handler, named("s_swappc_b64").handler,
                                      Handler{stop_as_illegal}};
  if (std::ranges::count(kLeaving, in.handler) != 0) return std::nullopt;
  return is_unconditional_branch(in) ? in.address + in.offset : in.next_address();
}

bool Translator::is_full() const { return constants_.size() > kMaxConstants; }

std::vector<Step> Translator::translate(Execution& x, std::span<const Station> path) {
  adopt_mode(x);
  drafts_.clear();
  for (size_t index = 0; index < path.size(); ++index) {
    const Instruction& in = *path[index].instruction;
    const size_t first = drafts_.size();
    if (path[index].has_breakpoint) add_plain(in, breakpoint);
    if (x.scrutiny == Scrutiny::None || add_observation(x, in))
      needs_care(x, in) ? add_plain(in, carefully) : add(in);
    if (index + 1 == path.size()) {
      add_plain(
          in, is_unconditional_branch(in) ? end_of_trace<Flow::Branch> : end_of_trace<Flow::Next>);
    }
    for (Draft& draft : std::span(drafts_).subspan(first))
      draft.step.remaining = path.size() - index;
  }
  fuse(drafts_);

  std::vector<Step> steps;
  steps.reserve(drafts_.size());
  for (Draft& draft : drafts_) finish(draft, steps);
  x.set_file(File::Constant, constants_.data());
  return steps;
}

bool Translator::add_observation(const Execution& x, const Instruction& in) {
  if (Observation::needs_own_step(in)) {
    add_plain(in, Observation::run_observed);
    return false;
  }
  if (const auto step = x.observation->step_before(in, annotated_)) drafts_.push_back({*step});
  return true;
}

void Translator::add(const Instruction& in) {
  if (in.handler == do_nothing || is_unconditional_branch(in)) return;
  if (in.dual && in.dual->postponed.file == File::None) {
    // Neither half can stop the wave, so nobody asks for its address.
    add(in.dual->first);
    return add(in.dual->second);
  }
  // A refused instruction has its operation, but no operands.
  const bool is_refused = in.handler == stop_as_illegal || in.handler == stop_as_unimplemented;
  if (in.dual || in.operation == nullptr || is_refused) return add_plain(in, by_handler);
  if (add_row_steps(in) || add_with_part_of_result(in)) return;
  if (in.handler != in.operation->handler) return add_plain(in, by_handler);
  if (add_memory_step(in)) return;
  add_plain(in, in.operation->step != nullptr ? in.operation->step : by_handler);
}

void Translator::add_plain(const Instruction& in, StepFunction run) {
  drafts_.push_back({{.run = run, .instruction = &in}});
}

bool Translator::add_memory_step(const Instruction& in) {
  const std::optional<Step> step = memory_step(in);
  if (!step) return false;
  drafts_.push_back({*step});
  drafts_.back().step.site = next_site_++;
  return true;
}

bool Translator::add_row_steps(const Instruction& in) {
  if (in.operation->row_steps.empty() || in.output.any() || in.dpp.control != Dpp::kOff) {
    return false;
  }
  for (unsigned index = 0; index < 3; ++index) {
    if (!is_translatable(in, index)) return false;
  }
  const Step step =
      bind_rows(in, [&](unsigned index, unsigned dword) { return modified(in, index, dword); });
  drafts_.push_back({step, in.operation});
  return true;
}

bool Translator::add_with_part_of_result(const Instruction& in) {
  static const Operation &kShift = named("v_lshlrev_b32"), &kInsert = named("v_bfi_b32");
  const OutputModifiers& output = in.output;
  if (output.select == Select::All || output.unused == Unused::SignExtended || output.clamp ||
      output.scale != 0 || in.dpp.control != Dpp::kOff || in.operation->row_steps.empty() ||
      in.operation->has(WritesMask) || in.operation->has(Unmodified)) {
    return false;
  }
  Instruction& whole = rewritten_.emplace_back(in);
  whole.output = {};
  whole.destination = {File::Temporary, kResultTemporary};
  whole.handler = handler_for(whole);
  add(whole);

  const Field field = field_of(output.select);
  const Operand part(File::Temporary, kResultTemporary),
      result(in.destination.file, in.destination.index);
  if (field.position != 0) add_helper(kShift, part, {constant(field.position), part});
  add_helper(kInsert, result,
             {constant(((1U << field.width) - 1) << field.position), part,
              output.unused == Unused::Kept ? result : constant(0)});
  return true;
}

Operand Translator::modified(const Instruction& in, unsigned index, unsigned dword) {
  static const Operation &kExtract = named("v_bfe_u32"), &kExtractSigned = named("v_bfe_i32"),
                         &kAnd = named("v_and_b32"), &kOr = named("v_or_b32"),
                         &kXor = named("v_xor_b32");
  const Source& source = in.sources[index];
  const Type type = in.operation->sources[index];
  const Operand temporary(File::Temporary, 2 * index + dword);
  Operand value = operand_of(source, type.dwords == 2 ? selected_dword(source.select, dword) : 0);

  if (type.dwords == 1 && source.select != Select::All) {
    const Field field = field_of(source.select);
    add_helper(source.sign_extend ? kExtractSigned : kExtract, temporary,
               {value, constant(field.position), constant(field.width)});
    value = temporary;
  }
  const bool is_pair = type.kind == Kind::PackedFloat;
  const bool negate = is_pair && dword == 1 ? source.negate_high : source.negate;
  if ((negate || source.absolute) && (is_pair || dword + 1 == type.dwords)) {
    const uint32_t sign = type.is_16_bit() ? 1U << 15 : 1U << 31;
    const Operation& change = !negate ? kAnd : source.absolute ? kOr : kXor;
    add_helper(change, temporary, {value, constant(negate ? sign : ~sign)});
    value = temporary;
  }
  return value;
}

void Translator::add_helper(const Operation& operation, Operand result,
                            std::array<Operand, 6> sources) {
  drafts_.push_back({{.sources = sources, .results = {result}}, &operation});
}

Operand Translator::operand_of(const Source& source, unsigned dword) {
  if (source.file == File::Constant) return constant(dword == 0 ? source.value : source.high);
  return {source.file, source.value + dword};
}

Operand Translator::constant(uint32_t value) {
  const auto [entry, is_new] = constant_indexes_.try_emplace(value, constants_.size());
  if (is_new) constants_.emplace_back().fill(value);
  return {File::Constant, entry->second};
}

void Translator::finish(Draft& draft, std::vector<Step>& steps) {
  static const Operation& kMove = named("v_mov_b32");
  if (draft.operation != nullptr) {
    // A constant is a row too, but a scalar register that the variant does not take needs a copy.
    const unsigned scalars = sources_in(File::Scalar, draft);
    const unsigned uniform = scalars | sources_in(File::Constant, draft);
    const RowStep& best =
        *std::ranges::max_element(draft.operation->row_steps, {}, [&](const RowStep& variant) {
          if ((variant.broadcasts & ~uniform) != 0) return -1;
          return 8 * std::popcount(variant.broadcasts & scalars) +
                 std::popcount(variant.broadcasts);
        });
    draft.step.run = best.run;
    for (unsigned left = scalars & ~best.broadcasts; left != 0; left &= left - 1) {
      const unsigned index = std::countr_zero(left);
      const Operand copy(File::Temporary, kFirstBroadcast + index);
      Draft move{{.sources = {std::exchange(draft.step.sources[index], copy)}, .results = {copy}},
                 &kMove};
      finish(move, steps);
    }
  }
  steps.push_back(draft.step);
}

}  // namespace wavestep::vgpu
