#include "engine/inspect/expression_context.h"

#include "engine/inspect/calling_convention.h"
#include "engine/inspect/registers.h"
#include "engine/inspect/signal_info.h"
#include "engine/inspect/variables.h"
#include "engine/inspect/wave_variables.h"
#include "support/error.h"

namespace wavestep::engine {
namespace {

using symbols::Builtin;
using symbols::builtin_type;
using symbols::Type;
using symbols::Variable;
using values::Value;

constexpr const char* kNotLoaded = "its GPU code is not loaded yet";

const Variable* variable_in(const symbols::Scope* innermost, std::string_view name) {
  for (const auto* scope = innermost; scope != nullptr && scope->function == innermost->function;
       scope = scope->parent) {
    const auto found = std::ranges::find(scope->variables, name, &Variable::name);
    if (found != scope->variables.end()) return *found;
  }
  return nullptr;
}

bool is_named(const symbols::Function& function, std::string_view name) {
  const std::string_view bare = std::string_view(function.name).substr(0, function.name.find('<'));
  return function.name == name || function.signature == name || bare == name ||
         bare.ends_with(strfmt("::{}", name));
}

}  // namespace

ExpressionContext::ExpressionContext(const Surroundings& surroundings)
    : surroundings_(surroundings),
      frameless_(surroundings.process, surroundings.program.executable() != nullptr
                                           ? surroundings.program.executable()->module.get()
                                           : nullptr) {}

ExpressionContext::ExpressionContext(const Surroundings& surroundings, const Image* image,
                                     const symbols::CodeSite& site)
    : ExpressionContext(surroundings) {
  if (image == nullptr) return;
  vantage_ = {image, image->module->scope_at(site.address), site.address};
  while (vantage_.scope != nullptr && vantage_.scope->function != site.function &&
         vantage_.scope->function->is_inlined()) {
    vantage_.scope = vantage_.scope->parent;
  }
}

ExpressionContext::ExpressionContext(const Surroundings& surroundings, Stack& stack,
                                     const Frame& frame)
    : ExpressionContext(surroundings) {
  stack_ = &stack;
  frame_ = &frame;
  if (const Image* image = frame.image()) {
    vantage_ = {image, frame.scope, frame.activation->lookup_pc() - image->bias};
  }
}

symbols::FrameAccess& ExpressionContext::frame() {
  if (frame_ != nullptr) return *frame_->activation;
  return frameless_;
}

const target::Wave* ExpressionContext::wave() const {
  if (frame_ == nullptr || !frame_->activation->thread().is_wave()) return nullptr;
  return &frame_->activation->thread().wave;
}

std::optional<Value> ExpressionContext::find_local(std::string_view name) {
  const Variable* variable = variable_in(vantage_.scope, name);
  if (variable == nullptr) return std::nullopt;
  if (frame_ != nullptr) return read_local(*variable, *frame_);
  // Only its type is of use here, but `&variable` has to have one too.
  return Value::at(variable->type, Address{});
}

Value ExpressionContext::read_static(const Image& image, const Variable& variable, uint64_t pc) {
  // A library's variable is a dead copy if the executable has taken it over, as it does `optind`.
  if (image.role == Image::Role::Library && variable.is_external) {
    const Image& executable = *surroundings_.program.executable();
    const auto* taken = executable.module->find_symbol(
        variable.linkage_name.empty() ? variable.name : variable.linkage_name);
    if (taken != nullptr && taken->is_global && taken->kind == symbols::ElfSymbol::Kind::Object) {
      return Value::at(variable.type, Address{taken->address + executable.bias});
    }
  }
  if (image.has_addresses()) {
    // An alias, such as `environ`, has a symbol but no location.
    const bool is_placed =
        variable.constant || !variable.location.otherwise.empty() || image.is_gpu();
    if (const auto alias = is_placed ? std::nullopt : image.address_of(variable.name)) {
      return Value::at(variable.type, Address{*alias});
    }
    return Value::at(variable.type, image.module->locate(variable, {frame(), image.bias, pc}));
  }
  if (surroundings_.process != nullptr && surroundings_.may_miss_gpu_code && !variable.constant) {
    return Value::unknown(variable.type, "its GPU code is not loaded, or is out of reach");
  }
  // Until its code object is loaded, a device variable has the value that it is going to start
  // with.
  FramelessAccess file(nullptr, image.module.get());
  const uint64_t size = variable.type->size();
  if (size > values::kMaxValueSize) return Value::unknown(variable.type, kNotLoaded);
  symbols::Contents initial =
      symbols::read_bits(image.module->locate(variable, {file, 0, pc}), size * 8, file);
  return initial.gaps.empty() ? Value::of(variable.type, std::move(initial.bytes))
                              : Value::unknown(variable.type, kNotLoaded);
}

std::optional<Value> ExpressionContext::find_global(std::string_view name) {
  // On the GPU, the headers' own `threadIdx` is an empty object with a getter.
  auto builtin = hip_builtin(name, surroundings_.process, wave(), frame().lane(), types());
  if (builtin && (wave() != nullptr || (vantage_.image != nullptr && vantage_.image->is_gpu())))
    return builtin;

  if (const auto [image, variable] = search().variable(name); image != nullptr) {
    return builtin && image->is_gpu() ? builtin : read_static(*image, *variable);
  }
  if (builtin) return builtin;
  if (const auto [image, match] = search().enumerator(name); image != nullptr) {
    return Value::integer(match.type, match.value);
  }
  if (const auto [image, symbol] = search().data_symbol(name); image != nullptr) {
    if (!image->has_addresses()) return Value::unknown(types().untyped_data(), kNotLoaded);
    uint64_t base = image->bias;
    if (symbol->kind == symbols::ElfSymbol::Kind::ThreadLocal) {
      const std::optional<uint64_t> block = frame().thread_local_block(*image->module);
      if (!block) fail("Cannot find thread-local storage for \"{}\".", name);
      base = *block;
    }
    return Value::at(types().untyped_data(), Address{base + symbol->address});
  }
  return std::nullopt;
}

std::vector<Value> ExpressionContext::find_functions(std::string_view name) {
  const auto [image, matches] = search().functions(name);
  std::vector<Value> functions;
  for (const auto& [entry, site] : matches) {
    const bool is_indirect =
        site.symbol != nullptr && site.symbol->kind == symbols::ElfSymbol::Kind::IndirectFunction;
    const Type* type =
        site.function != nullptr && !is_indirect ? site.function->type : types().untyped_function();
    functions.push_back(image->has_addresses() ? Value::at(type, Address{entry + image->bias})
                                               : Value::unknown(type, kNotLoaded));
  }
  return functions;
}

const Type* ExpressionContext::find_type(std::string_view name) { return search().type(name).item; }

bool ExpressionContext::is_namespace(std::string_view name) { return search().is_namespace(name); }

std::optional<Value> ExpressionContext::find_in(std::string_view function_or_file,
                                                std::string_view name) {
  if (std::optional<Value> value = find_in_function(function_or_file, name)) return value;
  for (const ImagePtr& image : surroundings_.program.images()) {
    const auto files = image->module->find_source_files(function_or_file);
    if (files.empty()) continue;
    const auto is_wanted = [&](std::string_view candidate) { return candidate == name; };
    for (const Variable* variable : image->module->list_variables(is_wanted)) {
      const auto declares = [&](const symbols::SourceFile* file) {
        return variable->declared.file != nullptr && file->path == variable->declared.file->path;
      };
      if (std::ranges::none_of(files, declares)) continue;
      const auto [home, real] = search().on_gpu({image.get(), variable});
      return read_static(*home, *real);
    }
  }
  return std::nullopt;
}

std::optional<Value> ExpressionContext::find_in_function(std::string_view function,
                                                         std::string_view name) {
  for (const Frame* frame = frame_; frame != nullptr; frame = stack_->at(frame->level + 1)) {
    if (frame->function == nullptr || !is_named(*frame->function, function)) continue;
    if (const Variable* variable = variable_in(frame->scope, name))
      return read_local(*variable, *frame);
  }
  const auto [image, matches] = search().functions(function);
  for (const auto& [entry, site] : matches) {
    const Variable* variable =
        site.function != nullptr ? variable_in(site.function->body, name) : nullptr;
    if (variable == nullptr) continue;
    // With no registers to go by, only a static variable has a place.
    if (!image->has_addresses()) return read_static(*image, *variable, entry);
    const auto address =
        image->module->locate(*variable, {frameless_, image->bias, entry}).address();
    if (!address) fail("No frame is currently executing in block {}.", site.function->signature);
    return Value::at(variable->type, *address);
  }
  return std::nullopt;
}

std::optional<Value> ExpressionContext::find_dollar(std::string_view name) {
  if (frame_ == nullptr) {
    Thread anyone = Thread::of_host(1);
    if (vantage_.image != nullptr && vantage_.image->is_gpu()) anyone = Thread::of_wave({});
    if (const std::optional<Register> known = find_register(name, anyone, types())) {
      if (vantage_.image == nullptr) fail("No registers.");
      return Value::unknown(known->type, values::kUnavailable);
    }
    if (name == "_thread" || name == "_gthread" || name == "_lane" || name == "_lane_count") {
      return Value::integer(builtin_type(Builtin::Int), 0);
    }
    const bool is_position = name == "_dispatch_pos" || name.ends_with("_workgroup_pos");
    return is_position || (name == "_wave_id" && anyone.is_wave())
               ? std::optional(types().string(""))
               : std::nullopt;
  }

  Activation& activation = *frame_->activation;
  if (name == "_siginfo") return signal_info(activation.process(), activation.thread());
  if (name.starts_with('_')) {
    return focus_variable(name, activation.process(), activation.thread(), activation.lane(),
                          types());
  }
  const std::optional<Register> known = find_register(name, activation.thread(), types());
  if (!known) return std::nullopt;
  if (!activation.read_register(known->id)) {
    const bool exists =
        activation.process().read_register(activation.thread(), known->id).has_value();
    return Value::unknown(known->type, exists ? symbols::kNotSaved : values::kUnavailable);
  }
  return Value::at(known->type, symbols::Location::in_register(known->id));
}

std::optional<values::SymbolOffset> ExpressionContext::symbol_at(uint64_t address) {
  std::optional<SymbolAtAddress> symbol = surroundings_.program.symbol_at(address);
  if (!symbol) return std::nullopt;
  return values::SymbolOffset{std::move(symbol->name), symbol->offset};
}

std::optional<uint64_t> ExpressionContext::address_of(std::string_view linkage_name) {
  if (vantage_.image != nullptr) {
    if (const std::optional<uint64_t> own = vantage_.image->address_of(linkage_name)) return own;
  }
  return surroundings_.program.find_host_symbol(linkage_name);
}

uint64_t ExpressionContext::generic_address(Address address) {
  if (address.space == AddressSpace::Global || address.space == AddressSpace::Generic)
    return address.offset;
  if (wave() == nullptr || address.space == AddressSpace::PrivateWave) {
    fail("Cannot convert pointer-to-'{}' to a pointer-to-'generic'", name_of(address.space));
  }
  constexpr uint64_t kSegmentNull = 0xffffffff;
  if (address.offset == kSegmentNull) return 0;
  const target::Agent agent = surroundings_.process->agent_of(*wave());
  return address.offset +
         (address.space == AddressSpace::Local ? agent.local_aperture : agent.private_aperture);
}

symbols::Location ExpressionContext::locate_pointee(const symbols::Piece& pointer) {
  if (frame_ == nullptr || frame_->image() == nullptr) return symbols::Location::undefined();
  return frame_->image()->module->locate_pointee(pointer, frame_->activation->context());
}

const Thread& ExpressionContext::calling_thread() const {
  if (frame_ == nullptr) fail("You can't do that without a process to debug.");
  if (wave() != nullptr) fail("Cannot call functions on a wave. Select a host thread first.");
  return frame_->activation->thread();
}

uint64_t ExpressionContext::resolve_indirect(uint64_t resolver) {
  const Type* type = types().function(types().data_pointer(), {});
  return to_unsigned(
      call_host_function(surroundings_, calling_thread(), resolver, type, {}, *this).bytes(*this));
}

Value ExpressionContext::call(uint64_t entry, const Type* type, std::span<const Value> arguments) {
  const Thread& thread = calling_thread();
  const Image* image = surroundings_.program.image_at(entry);
  if (image != nullptr && image->is_gpu()) fail("Cannot call a device function.");
  // `strlen` and its like only choose the real function, by what the CPU can do.
  const symbols::ElfSymbol* symbol = image != nullptr ? image->symbol_at(entry) : nullptr;
  if (symbol != nullptr && symbol->kind == symbols::ElfSymbol::Kind::IndirectFunction) {
    entry = resolve_indirect(entry);
  }
  return call_host_function(surroundings_, thread, entry, type, arguments, *this);
}

uint64_t ExpressionContext::allocate(uint64_t size) {
  const std::optional<uint64_t> allocator = surroundings_.program.find_host_symbol("malloc");
  if (frame_ == nullptr || !allocator) {
    fail("evaluation of this expression requires the program to have a function \"malloc\".");
  }
  const Value argument = Value::integer(builtin_type(Builtin::UnsignedLong), size);
  const Type* type = types().function(types().data_pointer(), {argument.type()});
  const uint64_t address = to_unsigned(call(*allocator, type, {&argument, 1}).bytes(*this));
  if (address == 0) fail("No memory available to program: call to malloc failed");
  return address;
}

}  // namespace wavestep::engine
