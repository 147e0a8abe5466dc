#include "ui/mi/variable_objects.h"

#include "values/conversions.h"
#include "values/type_traits.h"

namespace wavestep::mi {
namespace {

using values::Child;
using values::Children;
using values::Value;
using Scope = VariableObjects::Change::Scope;

/// Each level is one more step from the root at every use.
constexpr unsigned kMaxDepth = 1000;

std::optional<values::Container> container_in(values::Program& program, const Value& value) {
  try {
    return values::is_record(value.type()) ? values::open_container(program, value) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // It has not been constructed, and shows its members.
  }
}

/// An aggregate has only a token for a value, since its parts are objects of their own.
VariableObject::Appearance appearance_of(const Value& value, values::Context& context,
                                         values::PrintOptions options, char format) {
  options.format = format;
  options.pretty = false;
  VariableObject::Appearance shown{.type = values::type_name(value.type()),
                                   .child_count = Children(value, "", context, options).count()};
  try {
    values::Program program(context);
    const Value object = program.referent(value);
    const symbols::Type* type = object.type()->stripped();
    const std::optional<values::Container> container = container_in(program, object);
    shown.is_container = container.has_value();
    shown.is_aggregate =
        !container && (type->kind == symbols::TypeKind::Array || values::is_record(type));
    if (container && shown.child_count > 0) {
      shown.value = container->summary.empty() ? "{...}" : container->summary;
    } else if (type->kind == symbols::TypeKind::Array) {
      shown.value = strfmt("[{}]", type->count.value_or(0));
    } else if (shown.is_aggregate) {
      shown.value = "{...}";
    } else {
      shown.value = values::format_value(value, context, options, values::Style::Listing);
      shown.is_editable =
          !container && object.location() && type->kind != symbols::TypeKind::Function;
    }
  } catch (const Error& error) {
    shown.value = strfmt("<error: {}>", error.what());
  }
  return shown;
}

std::optional<Value> child_at(Children& children, uint64_t index) {
  const std::vector<Child> page = children.page(index, 1);
  return page.empty() ? std::nullopt : std::optional(page.front().value);
}

}  // namespace

VariableObject& VariableObjects::add(VariableObject object) {
  const auto [place, is_new] = objects_.try_emplace(object.name);
  if (!is_new) fail("Duplicate variable object name");
  return place->second = std::move(object);
}

VariableObject& VariableObjects::create(std::string name, const std::string& expression,
                                        const engine::View& view, bool is_floating) {
  while (name.empty()) {
    name = strfmt("var{}", ++last_number_);
    if (objects_.contains(name)) name.clear();
  }
  if (objects_.contains(name)) fail("Duplicate variable object name");
  engine::Debugger& debugger = shell_.debugger();
  VariableObject root{.name = name, .expression = expression, .path = expression};
  const auto parsed = values::Expression::parse(expression, view.context());
  const Value value = parsed.evaluate(view.context());
  if (parsed.has_effects()) root.held = value.address() ? value : value.snapshot(view.context());
  if (!is_floating) {
    root.binding.emplace(expression, debugger.surroundings(),
                         view.has_frame() ? &debugger.focus().thread() : nullptr, view);
  }
  root.appearance = appearance_of(value, view.context(), shell_.settings().print, 0);
  return add(std::move(root));
}

VariableObject& VariableObjects::find(const std::string& name) {
  const auto found = objects_.find(name);
  if (found == objects_.end()) fail("Variable object not found");
  return found->second;
}

size_t VariableObjects::remove(VariableObject& object) {
  const size_t count = remove_children(object) + 1;
  if (object.parent != nullptr) object.parent->children.erase(object.index);
  objects_.erase(objects_.find(object.name));
  return count;
}

size_t VariableObjects::remove_children(VariableObject& object) {
  size_t count = 0;
  while (!object.children.empty()) count += remove(*object.children.begin()->second);
  return count;
}

bool VariableObjects::is_running(const VariableObject& root) {
  engine::Debugger& debugger = shell_.debugger();
  if (!debugger.is_running()) return false;
  if (!root.binding) return debugger.focus().is_alive() && debugger.focus().is_running();
  const engine::Thread* thread = root.thread();
  return thread != nullptr && !root.binding->is_orphaned(debugger.surroundings()) &&
         debugger.process().is_alive(*thread) && debugger.control().is_running(*thread);
}

std::optional<VariableObjects::Live> VariableObjects::find_value(const VariableObject& object,
                                                                 bool renews) {
  if (object.parent != nullptr) {
    std::optional<Live> live = find_value(*object.parent);
    if (!live) return live;
    Children children(live->value, "", live->view.context(), shell_.settings().print);
    const std::optional<Value> value = child_at(children, object.index);
    if (!value) return std::nullopt;
    live->value = *value;
    return live;
  }
  if (is_running(object)) fail("The thread of {} is running.", object.name);
  engine::Debugger& debugger = shell_.debugger();
  std::optional<engine::View> view =
      object.binding ? object.binding->view(debugger.surroundings()) : debugger.view();
  if (!view) return std::nullopt;
  if (object.held && !renews) return Live{*std::move(view), *object.held};
  try {
    const Value value = values::evaluate(object.expression, view->context());
    return Live{*std::move(view), value};
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<const VariableObject*> VariableObjects::list_children(VariableObject& object,
                                                                  uint64_t first, uint64_t end) {
  unsigned depth = 0;
  for (const VariableObject* above = &object; above != nullptr; above = above->parent) ++depth;
  if (depth > kMaxDepth) fail("Variable objects are nested more than {} deep.", kMaxDepth);
  const std::optional<Live> live = find_value(object);
  if (!live) fail("{} is out of scope.", object.name);

  values::Context& context = live->view.context();
  Children children(live->value, object.path, context, shell_.settings().print);
  object.appearance.child_count = children.count();
  std::vector<const VariableObject*> listed;
  for (uint64_t index = first; const Child& child : children.page(first, end - first)) {
    shell_.check_interrupt();
    const bool is_subscript = child.kind == Child::Kind::Element && !object.appearance.is_container;
    const std::string expression = is_subscript ? std::to_string(index) : child.name;
    if (!object.children.contains(index)) {
      // Front ends send names back unquoted, and two bases or keys may look alike.
      std::string name = strfmt("{}.{}", object.name, expression);
      if (expression.find_first_of(" \"\\") != std::string::npos || objects_.contains(name)) {
        name = strfmt("{}.[{}]", object.name, index);
      }
      object.children[index] = &add({.name = name, .parent = &object, .index = index});
    }
    VariableObject& part = *object.children.at(index++);
    part.expression = expression;
    part.path = child.path;
    part.appearance = appearance_of(child.value, context, shell_.settings().print, part.format);
    listed.push_back(&part);
  }
  return listed;
}

std::optional<std::string> VariableObjects::text_of(const VariableObject& object, char format) {
  const std::optional<Live> live = find_value(object);
  if (!live) return std::nullopt;
  return appearance_of(live->value, live->view.context(), shell_.settings().print, format).value;
}

void VariableObjects::assign(const VariableObject& object, const std::string& expression) {
  const std::optional<Live> live = find_value(object);
  if (!live) fail("{} is out of scope.", object.name);
  values::Program program(live->view.context());
  const Value target = program.referent(live->value);
  const Value source = values::evaluate(expression, live->view.context());
  program.store(target, values::convert(program, source, target.type()));
}

void VariableObjects::update(VariableObject& object, const Value& value, values::Context& context,
                             std::vector<Change>& changes) {
  shell_.check_interrupt();
  const auto before = std::exchange(
      object.appearance, appearance_of(value, context, shell_.settings().print, object.format));
  const VariableObject::Appearance& now = object.appearance;
  // A container that has just been constructed has elements where it had members.
  const Change change{&object, Scope::In,
                      now.type != before.type || now.is_container != before.is_container,
                      now.child_count != before.child_count};
  if (change.has_new_type) remove_children(object);
  while (!object.children.empty() && object.children.rbegin()->first >= now.child_count) {
    remove(*object.children.rbegin()->second);
  }
  const bool is_back = !std::exchange(object.is_in_scope, true);
  if (is_back || change.has_new_type || change.has_new_count || now.value != before.value) {
    changes.push_back(change);
  }

  if (object.children.empty()) return;
  Children children(value, "", context, shell_.settings().print);
  for (const auto& [index, child] : object.children) {
    if (child->is_frozen) continue;
    if (const std::optional<Value> part = child_at(children, index))
      update(*child, *part, context, changes);
  }
}

void VariableObjects::update_from_root(VariableObject& object, std::vector<Change>& changes) {
  const VariableObject& root = object.root();
  if (is_running(root)) return;
  if (const std::optional<Live> live = find_value(object, true)) {
    values::Context& context = live->view.context();
    if (object.held)
      object.held = live->value.address() ? live->value : live->value.snapshot(context);
    return update(object, live->value, context, changes);
  }
  if (root.binding && root.binding->is_orphaned(shell_.debugger().surroundings())) {
    changes.push_back({&object, Scope::Invalid});
  } else if (std::exchange(object.is_in_scope, false)) {
    changes.push_back({&object, Scope::Out});
  }
}

std::vector<VariableObjects::Change> VariableObjects::update(VariableObject* object) {
  std::vector<VariableObject*> chosen;
  if (object != nullptr) {
    chosen.push_back(object);
  } else {
    for (auto& [name, each] : objects_) {
      if (each.parent == nullptr && !each.is_frozen) chosen.push_back(&each);
    }
  }
  std::vector<Change> changes;
  for (VariableObject* each : chosen) {
    try {
      update_from_root(*each, changes);
    } catch (const Error&) {
      // One corrupt container must not keep the others from being updated.
      changes.push_back({each, Scope::Out});
      each->is_in_scope = false;
    }
  }
  return changes;
}

}  // namespace wavestep::mi
