#include "values/calls.h"

#include <algorithm>
#include <string>
#include <vector>

#include "support/error.h"
#include "values/conversions.h"
#include "values/library/container.h"
#include "values/members.h"
#include "values/names.h"
#include "values/operators.h"
#include "values/print.h"
#include "values/spelling.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

/// How well an argument suits a parameter. The costs of a call's arguments are added up.
enum Cost : unsigned {
  kExact = 0,
  kAddsConst = 1,
  kPromotion = 100,
  kConversion = 10'000,
  kOutsideTheLanguage = 1'000'000,  ///< Such as a number for a pointer, which GDB allows.
  kImpossible = 1'000'000'000,
};

Cost pointer_cost(const Type* from, const Type* target) {
  if (is_integral(from)) return kOutsideTheLanguage;
  const Type* pointee = from->kind == TypeKind::Function ? from : from->target;
  const bool points = from->kind == TypeKind::Pointer || from->kind == TypeKind::Array ||
                      from->kind == TypeKind::Function;
  if (!points) return kImpossible;
  if (is_same_type(pointee, target))
    return is_const(pointee) == is_const(target) ? kExact : kAddsConst;
  if (from == builtin_type(Builtin::NullPointer) || kind_of(target) == TypeKind::Void ||
      (is_record(target) && derives_from(pointee, target))) {
    return kConversion;
  }
  return kind_of(pointee) == TypeKind::Void ? kOutsideTheLanguage : kImpossible;
}

Cost cost_of(const Value& argument, const Type* parameter) {
  const Type* from = argument.type()->stripped();
  const Type* to = parameter->stripped();
  if (from->is_reference()) from = from->target->stripped();
  if (to->is_reference()) {
    const bool is_temporary = !argument.location();
    const bool suits = (to->kind == TypeKind::RvalueReference) == is_temporary &&
                       is_const(to->target) == is_const(argument.type());
    if (is_same_type(from, to->target)) return suits ? kExact : kAddsConst;
    to = to->target->stripped();
  }
  if (to->kind == TypeKind::Pointer) return pointer_cost(from, to->target);
  if (is_same_type(from, to)) return kExact;
  if (is_record(to)) return derives_from(from, to) ? kConversion : kImpossible;
  if (to->kind == TypeKind::Bool && is_pointer(from)) return kConversion;
  if (!is_arithmetic(from) || !is_arithmetic(to)) return kImpossible;
  if (to->kind == TypeKind::Enum) return kOutsideTheLanguage;
  const bool promotes =
      is_same_type(promoted(from), to) || (from->kind == TypeKind::Enum && to->name == "int") ||
      (float_format_of(from) == FloatFormat::Single && float_format_of(to) == FloatFormat::Double);
  return promotes ? kPromotion : kConversion;
}

std::span<const Type* const> declared_parameters(const Type* function) {
  const bool has_this = function->has_this && !function->parameters.empty();
  return std::span(function->parameters).subspan(has_this ? 1 : 0);
}

uint64_t cost_of_call(const Type* function, Arguments arguments) {
  const auto parameters = declared_parameters(function);
  if (arguments.size() < parameters.size()) return kImpossible;
  if (arguments.size() > parameters.size() && !function->is_variadic) return kImpossible;
  uint64_t total = (arguments.size() - parameters.size()) * kOutsideTheLanguage;
  for (size_t i = 0; i < parameters.size(); ++i) total += cost_of(arguments[i], parameters[i]);
  return total;
}

/// The index of the best overload, if any can be called.
std::optional<size_t> choose(const std::vector<const Type*>& overloads, Arguments arguments,
                             std::string_view name) {
  std::vector<uint64_t> costs;
  costs.reserve(overloads.size());
  for (const Type* overload : overloads) costs.push_back(cost_of_call(overload, arguments));
  const size_t best = std::ranges::min_element(costs) - costs.begin();
  if (costs.empty() || costs[best] >= kImpossible) return std::nullopt;
  for (size_t i = 0; i < overloads.size(); ++i) {
    if (costs[i] == costs[best] &&
        !std::ranges::equal(declared_parameters(overloads[i]), declared_parameters(overloads[best]),
                            is_same_type)) {
      fail("Call of overloaded {} is ambiguous; cast its arguments.", name);
    }
  }
  return best;
}

std::optional<Value> choose_function(std::vector<Value> functions, Arguments arguments,
                                     std::string_view name) {
  std::erase_if(functions, [](const Value& function) { return function.type()->has_this; });
  std::vector<const Type*> types;
  types.reserve(functions.size());
  for (const Value& function : functions) types.push_back(function.type()->stripped());
  const std::optional<size_t> best = choose(types, arguments, name);
  return best ? std::optional(functions[*best]) : std::nullopt;
}

/// The default argument promotions.
Value pass_untyped(Program& program, const Value& argument) {
  Value value = program.decayed(argument);
  const Type* type = value.type();
  if (is_pointer(type)) return convert(program, value, program.types().data_pointer());
  if (!is_arithmetic(type)) return value;
  const bool is_short_float = float_format_of(type) && type->size() < sizeof(double);
  return convert(program, value, is_short_float ? builtin_type(Builtin::Double) : promoted(type));
}

Value invoke(Program& program, Address entry, const Type* type, Arguments arguments) {
  if (arguments.size() < type->parameters.size()) fail("Too few arguments in function call.");
  if (arguments.size() > type->parameters.size() && !type->is_variadic) {
    fail("Too many arguments in function call.");
  }
  std::vector<Value> passed;
  passed.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    passed.push_back(i < type->parameters.size()
                         ? convert(program, arguments[i], type->parameters[i])
                         : pass_untyped(program, arguments[i]));
  }
  return program.call(entry, type, passed);
}

std::vector<Value> prepend(Value first, Arguments rest) {
  std::vector<Value> all = {std::move(first)};
  all.insert(all.end(), rest.begin(), rest.end());
  return all;
}

Address virtual_entry(Program& program, Address object, uint64_t byte_offset) {
  return {program.word_at({program.word_at(object) + byte_offset})};
}

Value invoke_method(Program& program, const Value& object, const Type* owner,
                    const symbols::Method& method, bool may_override, Arguments arguments) {
  const Type* type = method.type->stripped();
  if (method.is_static) return invoke(program, entry_of(program, owner, method), type, arguments);
  const Value self = upcast(program, program.in_memory(object), owner);
  const Address entry =
      may_override && method.is_virtual && method.vtable_slot
          ? virtual_entry(program, *self.address(), *method.vtable_slot * sizeof(uint64_t))
          : entry_of(program, owner, method);
  return invoke(program, entry, type, prepend(program.address_of(self), arguments));
}

bool is_const_method(const symbols::Method* method) {
  const Type* type = method->type->stripped();
  return type->has_this && !type->parameters.empty() && is_pointer(type->parameters[0]) &&
         is_const(type->parameters[0]->stripped()->target);
}

}  // namespace

Value call_value(Program& program, const Value& callee, Arguments arguments, const Type* result) {
  Value function = program.referent(callee);
  if (is_record(function.type())) return call_operator(program, "()", prepend(function, arguments));
  if (is_pointer(function.type())) function = program.pointee(function);
  const Type* type = function.type()->stripped();
  if (type->kind != TypeKind::Function) fail("Invalid data type for function to be called.");
  const Address entry = program.target_of(program.address_of(function));
  if (is_untyped(type)) {
    if (result == nullptr) {
      const std::optional<SymbolOffset> symbol = program.context().symbol_at(entry.offset);
      fail("'{}' has unknown return type; cast the call to its declared return type",
           symbol ? symbol->name : to_string(entry));
    }
    type = program.types().function(result, {}, true);
  }
  return invoke(program, entry, type, arguments);
}

Value call_named(Program& program, std::string_view name, Arguments arguments, const Type* result) {
  if (const std::optional<Value> variable = find_variable(program, name)) {
    return call_value(program, *variable, arguments, result);
  }
  if (const std::optional<Value> object = implicit_object(program)) {
    if (std::optional<Value> returned = call_method(program, *object, name, arguments)) {
      return *returned;
    }
  }
  const std::vector<Value> functions = program.context().find_functions(name);
  if (functions.size() < 2) return call_value(program, resolve(program, name), arguments, result);
  const std::optional<Value> best = choose_function(functions, arguments, name);
  if (!best) fail("Cannot resolve function {} to any overloaded instance", name);
  return call_value(program, *best, arguments, result);
}

std::optional<Value> call_method(Program& program, const Value& object, std::string_view name,
                                 Arguments arguments) {
  if (std::optional<Value> known = call_library_method(program, object, name, arguments)) {
    return known;
  }
  const bool is_qualified = !scope_of(name).empty();
  const Type* record = is_qualified ? class_of_name(program, name) : object.type();
  if (record == nullptr || !derives_from(object.type(), record)) return std::nullopt;
  MethodSet methods = find_methods(record, last_component(name));
  if (methods.overloads.empty()) return std::nullopt;
  if (methods.owner != object.type()->stripped()) {
    const Value base = upcast(program, object, methods.owner);
    if (std::optional<Value> known = call_library_method(program, base, name, arguments))
      return known;
  }

  // Of two that differ only in `const`, the first is chosen.
  std::ranges::partition(methods.overloads, [&](const symbols::Method* method) {
    return is_const_method(method) == is_const(object.type());
  });
  std::vector<const Type*> types;
  types.reserve(methods.overloads.size());
  for (const symbols::Method* method : methods.overloads) types.push_back(method->type->stripped());
  const std::optional<size_t> best = choose(types, arguments, name);
  if (!best) {
    fail("Cannot resolve method {}::{} to any overloaded instance", type_name(methods.owner),
         last_component(name));
  }
  return invoke_method(program, object, methods.owner, *methods.overloads[*best], !is_qualified,
                       arguments);
}

Value call_operator(Program& program, std::string_view spelling, Arguments operands) {
  const std::string name = "operator" + std::string(spelling);
  const Value first = program.referent(operands.front());
  if (is_record(first.type())) {
    if (std::optional<Value> returned = call_method(program, first, name, operands.subspan(1))) {
      return *returned;
    }
  }
  // Argument-dependent lookup.
  std::vector<Value> functions = program.context().find_functions(name);
  for (const Value& operand : operands) {
    const std::string_view scope = scope_of(program.referent(operand).type()->stripped()->name);
    if (scope.empty()) continue;
    const std::vector<Value> more =
        program.context().find_functions(std::string(scope) + "::" + name);
    functions.insert(functions.end(), more.begin(), more.end());
  }
  const std::optional<Value> best = choose_function(std::move(functions), operands, name);
  if (!best) fail("No symbol \"{}\" in current context.", name);
  return call_value(program, *best, operands, nullptr);
}

Value call_through_member_pointer(Program& program, const Value& object, const Value& pointer,
                                  Arguments arguments) {
  // The first word is an address, or one more than an offset into the virtual table.
  const UInt128 words = program.number(pointer).bits();
  const auto code = static_cast<uint64_t>(words);
  const Address self = *program.in_memory(object).address() + static_cast<uint64_t>(words >> 64);
  const Address entry = (code & 1) != 0 ? virtual_entry(program, self, code - 1) : Address{code};
  return invoke(program, entry, pointer.type()->stripped()->target->stripped(),
                prepend(program.pointer_to(object.type(), self), arguments));
}

}  // namespace wavestep::values
