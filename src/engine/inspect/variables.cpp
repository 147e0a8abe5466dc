#include "engine/inspect/variables.h"

namespace wavestep::engine {
namespace {

using symbols::Function;
using symbols::Piece;
using symbols::Variable;
using values::Value;

bool is_in_register(const symbols::Location& location) {
  return std::ranges::count(location.pieces, Piece::Kind::Register, &Piece::kind) != 0;
}

bool belongs_to_lane(const symbols::Location& location) {
  return std::ranges::any_of(location.pieces, [](const Piece& piece) {
    return piece.kind == Piece::Kind::Register ||
           (piece.kind == Piece::Kind::Memory && piece.address.space == AddressSpace::PrivateLane);
  });
}

std::optional<Value> kernel_argument(const Variable& variable, const Frame& frame) {
  const Image& image = *frame.image();
  const std::optional<uint64_t> offset =
      kernel_argument_offset(image, variable, frame.activation->lookup_pc() - image.bias);
  if (!offset || frame.activation->thread().wave.is_stray()) return std::nullopt;
  Process& process = frame.activation->process();
  const uint64_t segment = process.dispatch_of(frame.activation->thread().wave).arguments_address;
  Bytes bytes(variable.type->size());
  if (process.read_global(segment + *offset, bytes) != bytes.size()) {
    return std::nullopt;
  }
  // A copy: assigning to the segment would not change what this wave has already loaded.
  return Value::of(variable.type, std::move(bytes));
}

}  // namespace

bool is_undefined(const symbols::Location& location) {
  return std::ranges::all_of(
      location.pieces, [](const Piece& piece) { return piece.kind == Piece::Kind::Undefined; });
}

bool is_in_prologue(const Image& image, const Function& function, uint64_t pc) {
  return !function.is_optimized && !function.is_inlined() && function.entry <= pc &&
         pc < image.module->skip_prologue(function.entry);
}

std::optional<uint64_t> kernel_argument_offset(const Image& image, const Variable& variable,
                                               uint64_t pc) {
  const Function& function = *variable.scope->function;
  const symbols::Kernel* kernel = image.module->kernel_at(function.entry);
  const auto has_begun = [&](const auto& entry) { return entry.range.begin <= pc; };
  if (kernel == nullptr || function.is_inlined() ||
      std::ranges::any_of(variable.location.entries, has_begun)) {
    return std::nullopt;
  }

  std::vector<symbols::KernelArgument> arguments = kernel->arguments;
  std::erase_if(arguments, [](const auto& argument) { return argument.is_hidden(); });
  const std::vector<const Variable*> parameters = parameters_of({.function = &function});
  const size_t index = std::ranges::find(parameters, &variable) - parameters.begin();
  if (arguments.size() != parameters.size() || index >= arguments.size() ||
      arguments[index].size != variable.type->size()) {
    return std::nullopt;
  }
  return arguments[index].offset;
}

std::vector<const Variable*> parameters_of(const Frame& frame) {
  std::vector<const Variable*> parameters;
  if (frame.function == nullptr) return parameters;
  std::ranges::copy_if(frame.function->body->variables, std::back_inserter(parameters),
                       &Variable::is_parameter);
  return parameters;
}

std::vector<const Variable*> locals_of(const Frame& frame) {
  std::vector<const Variable*> locals;
  for (const auto* scope = frame.scope; scope != nullptr && scope->function == frame.function;
       scope = scope->parent) {
    std::ranges::copy_if(scope->variables, std::back_inserter(locals),
                         [](const Variable* variable) {
                           return !variable->is_parameter && !variable->name.empty();
                         });
  }
  return locals;
}

Value read_local(const Variable& variable, const Frame& frame) {
  Activation& activation = *frame.activation;
  symbols::Location location = frame.image()->module->locate(variable, activation.context());
  const bool is_wave = activation.thread().is_wave();
  const bool is_premature =
      (variable.is_parameter || (is_wave && belongs_to_lane(location))) &&
      !activation.is_in_call() &&
      is_in_prologue(*frame.image(), *frame.function, frame.pc() - frame.image()->bias);

  if (is_wave && variable.is_parameter && (is_premature || is_undefined(location))) {
    if (std::optional<Value> passed = kernel_argument(variable, frame)) return *passed;
  }
  if (is_premature) return Value::unknown(variable.type, "not yet stored");
  if (is_wave && belongs_to_lane(location) && !activation.includes_lane()) {
    return Value::unknown(variable.type, "lane is not in this call");
  }
  // The register may have been given its value in a branch that this lane is sitting out.
  if (is_wave && is_in_register(location) && !activation.lane_is_active()) {
    return Value::unknown(variable.type, "lane is inactive");
  }
  const symbols::Type* type = frame.image()->module->type_in_frame(variable, activation.context());
  // The stack outlives every expression that is evaluated in it.
  return Value::at(type, std::move(location), {std::shared_ptr<void>(), &activation});
}

}  // namespace wavestep::engine
