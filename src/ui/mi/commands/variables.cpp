#include "ui/mi/commands/arguments.h"
#include "ui/mi/commands/commands.h"
#include "ui/mi/render/frames.h"

namespace wavestep::mi {
namespace {

using Change = VariableObjects::Change;

/// In one answer. A container that has not been constructed can claim billions.
constexpr uint64_t kMostChildren = 10'000;

struct Format {
  std::string_view name;
  char letter;
};

constexpr Format kFormats[] = {{"natural", 0}, {"binary", 't'},      {"decimal", 'd'},
                               {"octal", 'o'}, {"hexadecimal", 'x'}, {"zero-hexadecimal", 'z'}};

char format_named(std::string_view name) {
  for (const Format& format : kFormats) {
    if (!name.empty() && format.name.starts_with(name)) return format.letter;
  }
  fail("The format must be natural, binary, decimal, octal, hexadecimal or zero-hexadecimal.");
}

Tuple format_of(const VariableObject& object) {
  return {{"format", std::ranges::find(kFormats, object.format, &Format::letter)->name}};
}

VariableObject& take_object(Interpreter& mi, Request& request) {
  return mi.variables().find(request.take("a variable object"));
}

bool shows_value(Values values, const VariableObject& object) {
  return values == Values::All || (values == Values::Simple && !object.appearance.is_aggregate);
}

Tuple dynamism_of(const VariableObject& object) {
  if (!object.appearance.is_container) return {};
  return {{"dynamic", 1}};
}

Tuple describe(const VariableObject& object, Values values) {
  Tuple fields{{"name", object.name}};
  if (object.parent != nullptr) fields.add("exp", object.expression);
  fields.add("numchild", object.appearance.child_count);
  if (shows_value(values, object)) fields.add("value", object.appearance.value);
  fields.add("type", object.appearance.type);
  if (const engine::KnownThread* thread = object.thread()) fields.append(describe_owner(*thread));
  if (object.is_frozen) fields.add("frozen", 1);
  return fields.append(dynamism_of(object));
}

Tuple var_create(Interpreter& mi, Request& request) {
  const std::string name = request.take("a name");
  const std::string frame = request.take("a frame");
  if (frame != "*" && frame != "@")
    request.reject("The frame must be * or @. Choose one with --frame.");
  if (!request.has_more()) request.reject("Expected an expression.");
  const VariableObject& object = mi.variables().create(name == "-" ? "" : name, request.take_rest(),
                                                       mi.debugger().view(), frame == "@");
  return describe(object, Values::All).add("has_more", 0);
}

Tuple var_delete(Interpreter& mi, Request& request) {
  const bool keeps_root = request.take_flag("-c");
  VariableObject& object = take_object(mi, request);
  return {{"ndeleted",
           keeps_root ? mi.variables().remove_children(object) : mi.variables().remove(object)}};
}

Tuple var_list_children(Interpreter& mi, Request& request) {
  const Values values = take_values(request).value_or(Values::None);
  VariableObject& object = take_object(mi, request);
  int64_t first = request.has_more() ? request.take_number("the first child") : -1;
  int64_t end = request.has_more() ? request.take_number("the end") : -1;
  if (first < 0 || end < 0) std::tie(first, end) = std::pair(0, INT64_MAX);
  const uint64_t count = std::min<uint64_t>(std::max<int64_t>(end - first, 0), kMostChildren);

  List children;
  const auto listed = mi.variables().list_children(object, first, first + count);
  for (const VariableObject* child : listed) children.add("child", describe(*child, values));
  Tuple results{{"numchild", listed.size()}};
  if (!children.empty()) results.add("children", children);
  return results.add("has_more", first + count < object.appearance.child_count ? 1 : 0);
}

Tuple describe(const Change& change, Values values) {
  const VariableObject& object = *change.object;
  Tuple fields{{"name", object.name}};
  if (change.scope == Change::Scope::Invalid)
    return fields.add("in_scope", "invalid").add("has_more", 0);
  const bool is_in_scope = change.scope == Change::Scope::In;
  if (is_in_scope && shows_value(values, object)) fields.add("value", object.appearance.value);
  fields.add("in_scope", is_in_scope ? "true" : "false");
  fields.add("type_changed", change.has_new_type ? "true" : "false");
  if (change.has_new_type) fields.add("new_type", object.appearance.type);
  if (change.has_new_type || change.has_new_count) {
    fields.add("new_num_children", object.appearance.child_count);
  }
  const bool has_unlisted = object.appearance.child_count > object.children.size();
  return fields.append(dynamism_of(object))
      .add("has_more", object.appearance.is_container && has_unlisted ? 1 : 0);
}

Tuple var_update(Interpreter& mi, Request& request) {
  const Values values = take_values(request).value_or(Values::None);
  const std::string name = request.take("a variable object, or *");
  List changes;
  for (const Change& change :
       mi.variables().update(name == "*" ? nullptr : &mi.variables().find(name))) {
    changes.add(describe(change, values));
  }
  return {{"changelist", changes}};
}

Tuple value_of(Interpreter& mi, const VariableObject& object, char format) {
  return {{"value", mi.variables().text_of(object, format).value_or("")}};
}

Tuple var_evaluate(Interpreter& mi, Request& request) {
  const std::optional<std::string> format = request.take_option("-f");
  const VariableObject& object = take_object(mi, request);
  if (object.is_frozen && !format) return {{"value", object.appearance.value}};
  return value_of(mi, object, format ? format_named(*format) : object.format);
}

Tuple var_assign(Interpreter& mi, Request& request) {
  const VariableObject& object = take_object(mi, request);
  if (!object.appearance.is_editable) request.reject("Variable object is not editable");
  if (!request.has_more()) request.reject("Expected a value.");
  mi.variables().assign(object, request.take_rest());
  mi.notifier().accept_writes();
  return value_of(mi, object, object.format);
}

Tuple var_set_format(Interpreter& mi, Request& request) {
  VariableObject& object = take_object(mi, request);
  object.format = format_named(request.take("a format"));
  object.appearance.value = mi.variables().text_of(object, object.format).value_or("");
  return format_of(object).add("value", object.appearance.value);
}

Tuple var_set_frozen(Interpreter& mi, Request& request) {
  VariableObject& object = take_object(mi, request);
  object.is_frozen = request.take_number("0 or 1") != 0;
  return {};
}

Tuple path_of(const VariableObject& object) {
  if (object.path.empty()) fail("No expression leads to {}.", object.name);
  return {{"path_expr", object.path}};
}

Command::Handler fact(Tuple (*describe)(const VariableObject&)) {
  return [=](Interpreter& mi, Request& request) { return describe(take_object(mi, request)); };
}

}  // namespace

std::vector<Command> variable_commands() {
  using Object = const VariableObject&;
  return {
      {"var-create", var_create},
      {"var-delete", var_delete},
      {"var-list-children", var_list_children},
      {"var-update", var_update},
      {"var-evaluate-expression", var_evaluate},
      {"var-assign", var_assign},
      {"var-set-format", var_set_format},
      {"var-set-frozen", var_set_frozen},
      {"var-show-format", fact(format_of)},
      {"var-info-path-expression", fact(path_of)},
      {"var-info-type",
       fact([](Object object) { return Tuple{{"type", object.appearance.type}}; })},
      {"var-info-num-children",
       fact([](Object object) { return Tuple{{"numchild", object.appearance.child_count}}; })},
      {"var-info-expression",
       fact([](Object object) { return Tuple{{"lang", "C++"}, {"exp", object.expression}}; })},
      {"var-show-attributes", fact([](Object object) {
         return Tuple{{"attr", object.appearance.is_editable ? "editable" : "noneditable"}};
       })},
      // An update covers the children that have been listed, which is the range that matters.
      {"var-set-update-range", fact([](Object) { return Tuple(); })},
  };
}

}  // namespace wavestep::mi
