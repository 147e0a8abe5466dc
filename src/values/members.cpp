#include "values/members.h"

#include <algorithm>
#include <functional>
#include <set>

#include "support/error.h"
#include "symbols/module.h"
#include "values/print.h"
#include "values/spelling.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

using symbols::BaseClass;
using symbols::Member;

/// The way from a record to one within it, through bases and anonymous members.
class Route {
 public:
  using Goal = std::function<bool(const Type* record)>;

  /// A record's own members hide those of its bases.
  static std::optional<Route> search(const Type* record, const Goal& goal) {
    Route route;
    std::set<const Type*> seen;
    if (!route.extend(record, goal, seen)) return std::nullopt;
    return route;
  }

  const Type* end() const { return end_; }

  Value follow(Program& program, Value object) const {
    for (const Step& step : steps_) {
      object = step.base != nullptr ? base_value(program, object, *step.base)
                                    : member_value(program, object, *step.member);
    }
    return object;
  }

  std::optional<uint64_t> fixed_offset() const {
    uint64_t offset = 0;
    for (const Step& step : steps_) {
      if (step.base != nullptr && step.base->is_virtual) return std::nullopt;
      offset += step.base != nullptr ? step.base->offset : step.member->bit_offset / 8;
    }
    return offset;
  }

 private:
  struct Step {
    const BaseClass* base = nullptr;
    const Member* member = nullptr;
  };

  bool extend(const Type* record, const Goal& goal, std::set<const Type*>& seen) {
    end_ = record = record->stripped();
    if (goal(record)) return true;
    if (steps_.size() > kMaxTypeDepth || !seen.insert(record).second) return false;
    const auto leads_there = [&](Step step, const Type* next) {
      steps_.push_back(step);
      if (extend(next, goal, seen)) return true;
      steps_.pop_back();
      return false;
    };
    for (const Member& member : record->body().members) {
      if (member.name.empty() && leads_there({.member = &member}, member.type)) return true;
    }
    return std::ranges::any_of(record->body().bases, [&](const BaseClass& base) {
      return leads_there({.base = &base}, base.type);
    });
  }

  std::vector<Step> steps_;
  const Type* end_ = nullptr;
};

const Member* own_member(const Type* record, std::string_view name) {
  const std::vector<Member>& members = record->stripped()->body().members;
  const auto found = std::ranges::find(members, name, &Member::name);
  return found == members.end() ? nullptr : &*found;
}

std::optional<Route> route_to_member(const Type* record, std::string_view name) {
  return Route::search(record, [name](const Type* at) { return own_member(at, name) != nullptr; });
}

std::optional<Route> route_to_base(const Type* record, const Type* base) {
  return Route::search(record, [base](const Type* at) { return is_same_type(at, base); });
}

bool may_be_polymorphic(const Type* record) {
  const auto has_table = [](const Type* at) {
    return !at->body().is_complete ||
           std::ranges::any_of(at->body().members, [](const Member& member) {
             return member.name.starts_with("_vptr");
           });
  };
  return Route::search(record, has_table).has_value();
}

std::optional<Value> find_component(const Value& vector, std::string_view name) {
  constexpr std::string_view kComponents = "xyzw";
  const size_t index = name.size() == 1 ? kComponents.find(name) : std::string_view::npos;
  if (index == std::string_view::npos) return std::nullopt;
  const std::optional<VectorShape> shape = vector_shape_of(vector.type());
  if (!shape || index >= shape->count) return std::nullopt;
  return element_at(vector, shape->element, index);
}

}  // namespace

Value member_value(Program& program, const Value& object, const Member& member) {
  if (!member.is_static) return object.part(member.type, member.bit_offset, member.bit_size);
  if (member.constant) return Value::of(member.type, *member.constant);
  return program.context()
      .find_global("::" + object.type()->stripped()->name + "::" + member.name)
      .value_or(Value::unknown(member.type));
}

Value base_value(Program& program, const Value& object, const BaseClass& base) {
  if (!base.is_virtual) return object.part(base.type, base.offset * 8);
  if (program.types_only()) return object.as(base.type);
  if (!object.address()) return Value::unknown(base.type, kUnavailable);
  const Address address =
      symbols::locate_virtual_base(base, *object.address(), program.context().frame());
  // Within the object a snapshot still applies. Outside it, memory is all there is.
  const uint64_t offset = address.offset - object.address()->offset;
  const bool is_inside =
      address.space == object.address()->space && offset < size_of(object.type());
  return is_inside ? object.part(base.type, offset * 8) : Value::at(base.type, address);
}

std::optional<Value> find_member(Program& program, const Value& object, std::string_view name) {
  if (std::optional<Value> component = find_component(object, name)) return component;
  if (const Member* member = own_member(object.type(), name)) {
    return member_value(program, object, *member);
  }
  const std::optional<Route> route = route_to_member(object.type(), name);
  if (!route) return std::nullopt;
  return member_value(program, route->follow(program, object), *own_member(route->end(), name));
}

const Member* find_member(const Type* record, std::string_view name) {
  const std::optional<Route> route = route_to_member(record, name);
  return route ? own_member(route->end(), name) : nullptr;
}

std::optional<uint64_t> offset_of_member(const Type* record, std::string_view name) {
  const std::optional<Route> route = route_to_member(record, name);
  if (!route || !route->fixed_offset()) return std::nullopt;
  return *route->fixed_offset() + own_member(route->end(), name)->bit_offset / 8;
}

MethodSet find_methods(const Type* record, std::string_view name) {
  MethodSet methods;
  Route::search(record, [&](const Type* at) {
    for (const symbols::Method& method : at->body().methods) {
      const bool is_instance = !name.starts_with("operator<") && method.name.starts_with(name) &&
                               std::string_view(method.name).substr(name.size()).starts_with('<');
      if (is_instance || is_same_name(method.name, name)) methods.overloads.push_back(&method);
    }
    methods.owner = at;
    return !methods.overloads.empty();
  });
  return methods;
}

Address entry_of(Program& program, const Type* owner, const symbols::Method& method) {
  Context& context = program.context();
  if (!method.linkage_name.empty()) {
    if (const std::optional<uint64_t> entry = context.address_of(method.linkage_name)) {
      return {*entry};
    }
  } else if (!owner->name.empty()) {
    // GCC gives no linkage names to the methods of classes that are local to a file.
    const auto same_parameters = [&](const Value& function) {
      return std::ranges::equal(function.type()->parameters, method.type->parameters, is_same_type);
    };
    for (const Value& function : context.find_functions(owner->name + "::" + method.name)) {
      if (function.address() && same_parameters(function)) return *function.address();
    }
  }
  if (program.types_only()) return {};
  fail("Cannot evaluate function -- may be inlined");
}

const Type* find_incomplete_part(const Type* record) {
  const auto route = Route::search(record, [](const Type* at) { return !at->body().is_complete; });
  return route ? route->end() : nullptr;
}

bool derives_from(const Type* derived, const Type* base) {
  return route_to_base(derived, base).has_value();
}

Value upcast(Program& program, const Value& object, const Type* base) {
  const std::optional<Route> route = route_to_base(object.type(), base);
  invariant(route.has_value(), "an upcast is to a base");
  return route->follow(program, object).as(base);
}

Value downcast(Program& program, const Value& object, const Type* derived) {
  const std::optional<uint64_t> offset = route_to_base(derived, object.type())->fixed_offset();
  if (program.types_only()) return object.as(derived);
  if (!object.address()) fail("Attempt to take address of value not located in memory.");
  if (offset) return Value::at(derived, *object.address() + -*offset);
  const std::optional<Value> whole = complete_object(program, object);
  if (!whole || !derives_from(whole->type(), derived)) {
    fail("Cannot cast from the virtual base `{}'.", type_name(object.type()));
  }
  return upcast(program, *whole, derived);
}

std::optional<Value> complete_object(Program& program, const Value& object) {
  constexpr std::string_view kTablePrefix = "vtable for ";
  constexpr uint64_t kOffsetToTop = 16;  // Bytes before the place that objects point to.
  if (!object.address() || !may_be_polymorphic(object.type())) return std::nullopt;

  // A table without functions ends where objects point, so ask about its header.
  const Address header{program.word_at(*object.address()) - kOffsetToTop};
  const std::optional<SymbolOffset> table = program.context().symbol_at(header.offset);
  if (!table || !table->name.starts_with(kTablePrefix)) return std::nullopt;
  const Type* type = program.context().find_type("::" + table->name.substr(kTablePrefix.size()));
  if (type == nullptr || !derives_from(type, object.type())) return std::nullopt;
  return Value::at(type, *object.address() + program.word_at(header));
}

}  // namespace wavestep::values
