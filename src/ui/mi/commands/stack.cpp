#include "engine/inspect/variables.h"
#include "ui/cli/render/frames.h"
#include "ui/mi/commands/arguments.h"
#include "ui/mi/commands/commands.h"
#include "ui/mi/render/frames.h"

namespace wavestep::mi {
namespace {

using engine::Frame;
using Variables = std::vector<const symbols::Variable*>;

/// There are no frame filters, and a variable that is unavailable says so.
engine::View take_view(Interpreter& mi, Request& request) {
  request.take_flag("--no-frame-filters");
  request.take_flag("--skip-unavailable");
  return mi.shell().frame_view("No registers.");
}

/// All of them, or LOW to HIGH, where -1 is the outermost.
std::vector<const Frame*> take_frames(Interpreter& mi, Request& request, engine::Stack& stack) {
  const bool has_range = request.has_more();
  const int64_t low = has_range ? std::max<int64_t>(request.take_number("a frame"), 0) : 0;
  const int64_t high = has_range ? request.take_number("the last frame") : -1;
  request.finish();
  if (stack.at(low) == nullptr) request.reject("Not enough frames in stack.");
  std::vector<const Frame*> frames;
  for (int64_t level = low; (high < 0 || level <= high) && stack.at(level) != nullptr; ++level) {
    mi.shell().check_interrupt();
    frames.push_back(stack.at(level));
  }
  return frames;
}

/// With `is_mixed`, arguments and locals share a list, where even a bare name is a tuple.
void add_variables(List& list, cli::Shell& shell, engine::Stack& stack, const Frame& frame,
                   const Variables& variables, Values values, bool is_mixed = false) {
  engine::ExpressionContext context(shell.debugger().surroundings(), stack, frame);
  for (const symbols::Variable* variable : variables) {
    if (variable->name.empty()) continue;
    Tuple fields{{"name", variable->name}};
    if (values == Values::None && !is_mixed) {
      list.append(fields);
      continue;
    }
    if (is_mixed && variable->is_parameter) fields.add("arg", 1);
    if (values == Values::Simple) fields.add("type", values::type_name(variable->type));
    if (includes(values, variable->type)) {
      fields.add("value",
                 cli::variable_text(shell, context, frame, *variable, values::Style::Listing));
    }
    list.add(fields);
  }
}

Tuple list_frames(Interpreter& mi, Request& request) {
  const engine::View view = take_view(mi, request);
  List frames;
  for (const Frame* frame : take_frames(mi, request, view.stack())) {
    frames.add("frame", describe_frame(mi.shell(), view.stack(), *frame, {.arguments = false}));
  }
  return {{"stack", frames}};
}

Tuple list_arguments(Interpreter& mi, Request& request) {
  const engine::View view = take_view(mi, request);
  const Values values = require_values(request);
  List frames;
  for (const Frame* frame : take_frames(mi, request, view.stack())) {
    List arguments;
    add_variables(arguments, mi.shell(), view.stack(), *frame, engine::parameters_of(*frame),
                  values);
    frames.add("frame", Tuple{{"level", frame->level}, {"args", arguments}});
  }
  return {{"stack-args", frames}};
}

Tuple list_locals(Interpreter& mi, Request& request) {
  const engine::View view = take_view(mi, request);
  List locals;
  add_variables(locals, mi.shell(), view.stack(), view.frame(), engine::locals_of(view.frame()),
                require_values(request));
  return {{"locals", locals}};
}

Tuple list_variables(Interpreter& mi, Request& request) {
  const engine::View view = take_view(mi, request);
  const Values values = require_values(request);
  List all;
  for (const auto part : {engine::parameters_of, engine::locals_of}) {
    add_variables(all, mi.shell(), view.stack(), view.frame(), part(view.frame()), values, true);
  }
  return {{"variables", all}};
}

Tuple info_depth(Interpreter& mi, Request& request) {
  const engine::View view = take_view(mi, request);
  const int64_t most = request.has_more() ? request.take_number("a depth") : -1;
  int64_t depth = 0;
  for (; depth != most && view.stack().at(depth) != nullptr; ++depth) mi.shell().check_interrupt();
  return {{"depth", depth}};
}

Tuple info_frame(Interpreter& mi, Request& request) {
  const engine::View view = take_view(mi, request);
  return {{"frame", describe_frame(mi.shell(), view.stack(), view.frame(), {.arguments = false})}};
}

Tuple select_frame(Interpreter& mi, Request& request) {
  mi.run_quietly(strfmt("select-frame {}", request.take_number("a frame")));
  mi.notifier().accept_focus();
  return {};
}

}  // namespace

std::vector<Command> stack_commands() {
  return {
      {"stack-list-frames", list_frames},         {"stack-list-arguments", list_arguments},
      {"stack-list-locals", list_locals},         {"stack-list-variables", list_variables},
      {"stack-info-depth", info_depth},           {"stack-info-frame", info_frame},
      {"stack-select-frame", select_frame, true},
  };
}

}  // namespace wavestep::mi
