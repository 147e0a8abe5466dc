// Scopes and variables, and assigning to them.

#include "ui/dap/requests/requests.h"
#include "ui/dap/value_tree.h"
#include "values/expression.h"

namespace wavestep::dap {
namespace {

Json scopes(Session& session, const Arguments& arguments) {
  using enum Branch::Kind;
  const FrameName frame = session.frame_of(arguments);
  if (!frame.thread) fail(R"("frameId" is missing: it takes the id of a frame.)");
  const engine::View view = session.view(frame);

  Json list = Json::array();
  const auto add = [&](std::string_view name, Branch::Kind kind, bool is_expensive) -> Json& {
    list.push_back({{"name", name},
                    {"variablesReference", session.branches().add({kind, {frame}})},
                    {"expensive", is_expensive}});
    return list.back();
  };
  add("Locals", Locals, false)["presentationHint"] = "locals";
  if (frame.is_on_wave()) add("Work-item", WorkItem, false);
  if (view.frame().source.file != nullptr) add("Globals", Globals, true);
  add("Registers", Registers, true)["presentationHint"] = "registers";
  return {{"scopes", list}};
}

Json variables(Session& session, const Arguments& arguments) {
  const int id = arguments.natural("variablesReference");
  if (!session.branches().has(id) && session.is_anything_running()) throw NotStopped();
  const std::string filter = arguments.text("filter", "");
  const int count = arguments.natural("count", 0);
  const bool is_cut = count == 0 || count > kMostItems;
  const Page page{filter != "indexed", filter != "named",
                  static_cast<uint64_t>(arguments.natural("start", 0)),
                  static_cast<uint64_t>(is_cut ? kMostItems + 1 : count)};
  Json list =
      list_children(session, session.branches()[id], page, brief_options(session, arguments));
  if (list.size() > kMostItems) {
    list.back() = {{"name", "..."},
                   {"value", strfmt("Only {} are listed at once.", kMostItems)},
                   {"variablesReference", 0}};
  }
  return {{"variables", std::move(list)}};
}

Json assign(Session& session, Subject subject, const Arguments& arguments) {
  if (subject.path.empty()) fail("No expression names this value, so it cannot be assigned to.");
  const values::PrintOptions options = brief_options(session, arguments);
  const engine::View view = session.view(subject.frame);
  const values::Expression target = values::Expression::parse(subject.path, view.context());
  const values::Value result =
      values::evaluate(strfmt("({}) = {}", subject.path, arguments.text("value")), view.context());
  session.values_changed();
  if (target.has_effects()) subject = fixed_subject(subject.frame, result, view);

  const engine::View after = session.view(subject.frame);
  const values::Value value = subject.find(after);
  return describe_value(session, subject, value, after, options,
                        !target.has_effects() && is_stored_by_lane(subject, value));
}

Json set_variable(Session& session, const Arguments& arguments) {
  const Branch parent = session.branches()[arguments.natural("variablesReference")];
  return assign(session, find_child(session, parent, arguments.text("name")), arguments);
}

Json set_expression(Session& session, const Arguments& arguments) {
  return assign(session, subject_of(session.frame_of(arguments), arguments.text("expression")),
                arguments);
}

}  // namespace

std::vector<Handler> variable_requests() {
  return {
      {"scopes", scopes},
      {"variables", variables, false, true},
      {"setVariable", set_variable, false, true},
      {"setExpression", set_expression, false, true},
  };
}

}  // namespace wavestep::dap
