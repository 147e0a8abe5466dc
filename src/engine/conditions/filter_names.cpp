#include "engine/conditions/filter_names.h"

#include <algorithm>

#include "engine/conditions/location_survey.h"
#include "engine/inspect/variables.h"
#include "values/members.h"
#include "values/names.h"
#include "values/type_traits.h"

namespace wavestep::engine {
namespace {

using symbols::Variable;
using Op = FilterBuilder::Op;
using Format = FilterBuilder::Format;

const Variable* local_named(const symbols::Scope* scope, std::string_view name) {
  const Frame frame{.function = scope != nullptr ? scope->function : nullptr, .scope = scope};
  for (const auto& variables : {locals_of(frame), parameters_of(frame)}) {
    const auto found = std::ranges::find(variables, name, &Variable::name);
    if (found != variables.end()) return *found;
  }
  return nullptr;
}

bool has_member(const Operand& object, std::string_view name) {
  const symbols::Type* type = object.type->stripped();
  return values::find_member(values::is_pointer(type) ? type->target : type, name) != nullptr;
}

}  // namespace

Operand FilterNames::resolve(std::string_view name) {
  if (name.find(':') == std::string_view::npos) {
    if (std::optional<Operand> local = name != "this" ? find_local(name) : std::nullopt)
      return *local;
    if (std::optional<Operand> member = find_implicit_member(name)) return *member;
    if (std::optional<Operand> builtin = find_builtin(name)) return *builtin;
  }
  return find_global(name);
}

Operand FilterNames::unknown(const symbols::Type* type) {
  return {type, [this](uint64_t, Format) { return builder_.input(Op::Doubt); }};
}

std::optional<Operand> FilterNames::find_local(std::string_view name) {
  const Vantage& vantage = context_.vantage();
  const Variable* variable = local_named(vantage.scope, name);
  if (variable == nullptr) return std::nullopt;
  const Image& image = *vantage.image;
  if (!is_in_prologue(image, *vantage.scope->function, vantage.pc)) {
    if (auto placed = survey_variable(builder_, image, *variable, vantage)) return placed;
  }
  const std::optional<uint64_t> offset = kernel_argument_offset(image, *variable, vantage.pc);
  if (!offset) return unknown(variable->type);
  const Term segment = builder_.input(Op::ArgumentsAddress);
  return Operand{variable->type, Operand::InMemory{AddressSpace::Global, segment}, *offset * 8};
}

// In a lambda, clang's `this` is the closure, which may have captured the user's `this`.
std::optional<Operand> FilterNames::find_implicit_member(std::string_view name) {
  const std::optional<Operand> receiver = find_local("this");
  if (!receiver || !values::is_pointer(receiver->type)) return std::nullopt;
  if (name != "this" && has_member(*receiver, name))
    return operations_.member(*receiver, name, true);
  Operand object = *receiver;
  if (has_member(object, "this")) object = operations_.member(object, "this", true);
  if (name == "this")
    return values::is_pointer(object.type) ? object : operations_.address_of(object);
  if (!has_member(object, name)) return std::nullopt;
  return operations_.member(object, name, false);
}

std::optional<Operand> FilterNames::find_builtin(std::string_view name) {
  if (name == "warpSize") {
    return Operand{symbols::builtin_type(symbols::Builtin::UnsignedInt),
                   builder_.input(Op::LaneCount)};
  }
  constexpr std::pair<std::string_view, Op> kVectors[] = {{"threadIdx", Op::WorkItemPosition},
                                                          {"blockIdx", Op::WorkgroupPosition},
                                                          {"blockDim", Op::WorkgroupSize},
                                                          {"gridDim", Op::GridSize}};
  const auto* found = std::ranges::find(kVectors, name, &std::pair<std::string_view, Op>::first);
  if (found == std::end(kVectors)) return std::nullopt;
  return Operand{context_.types().hip_builtin_vec(),
                 [this, op = found->second](uint64_t bit_offset, Format) {
                   const uint64_t axis = bit_offset / 32;
                   const Term term = builder_.input(op, axis);
                   if (op != Op::GridSize) return term;
                   // HIP counts workgroups, of which the last may be cut short.
                   const Term last = builder_.binary(Op::Divide, builder_.plus(term, UINT64_MAX),
                                                     builder_.input(Op::WorkgroupSize, axis));
                   return builder_.plus(last, 1);
                 }};
}

Operand FilterNames::find_global(std::string_view name) {
  const auto [image, variable] = NameSearch(program_, context_.vantage()).variable(name);
  if (image == nullptr) {
    values::Program program(context_);
    const values::Value value = values::resolve(program, name);
    if (value.location()) throw BeyondFilters();
    return Operand::of(value);  // An enumerator, or a class's constant.
  }
  if (image->role != Image::Role::CodeObject && !variable->constant) throw BeyondFilters();
  return survey_variable(builder_, *image, *variable, context_.vantage())
      .value_or(unknown(variable->type));
}

}  // namespace wavestep::engine
