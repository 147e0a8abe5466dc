#include "ui/cli/render/frames.h"

#include "engine/inspect/variables.h"
#include "support/text.h"
#include "ui/cli/render/target_ids.h"
#include "ui/cli/terminal/style.h"

namespace wavestep::cli {
namespace {

std::string argument_list(Shell& shell, engine::Stack& stack, const engine::Frame& frame) {
  std::vector<std::string> arguments;
  for (const auto& [name, text] : arguments_of(shell, stack, frame)) {
    if (shell.settings().frame_arguments == "presence") return "...";
    arguments.push_back(strfmt("{}={}", styled(Style::Variable, name), text));
  }
  return join(arguments, ", ");
}

}  // namespace

std::string variable_text(Shell& shell, engine::ExpressionContext& context,
                          const engine::Frame& frame, const symbols::Variable& variable,
                          values::Style style) {
  try {
    return values::format_value(engine::read_local(variable, frame), context,
                                shell.settings().print, style);
  } catch (const Error& error) {
    return strfmt("<error reading variable: {}>", error.what());
  }
}

std::vector<Argument> arguments_of(Shell& shell, engine::Stack& stack, const engine::Frame& frame) {
  const std::string& shown = shell.settings().frame_arguments;
  const values::Style style = shown == "all" ? values::Style::Listing : values::Style::Argument;
  const bool has_values = shown != "none" && shown != "presence";
  engine::ExpressionContext context(shell.debugger().surroundings(), stack, frame);
  std::vector<Argument> arguments;
  for (const symbols::Variable* parameter : engine::parameters_of(frame)) {
    if (parameter->name.empty()) continue;
    arguments.push_back(
        {parameter->name,
         has_values ? variable_text(shell, context, frame, *parameter, style) : "..."});
  }
  return arguments;
}

std::string describe_frame(Shell& shell, engine::Stack& stack, const engine::Frame& frame) {
  if (frame.activation->is_signal_trampoline()) return "<signal handler called>";
  std::string text;
  if (frame.is_mid_line && shell.settings().print.address)
    text = styled(Style::Address, strfmt("{:#018x}", frame.pc())) + " in ";
  text += strfmt("{} ({})", styled(Style::Function, printable(frame.name())),
                 argument_list(shell, stack, frame));

  const engine::Image* image = frame.image();
  if (frame.source.file != nullptr) {
    text += strfmt(" at {}:{}", styled(Style::File, printable(frame.source.file->name)),
                   frame.source.line);
  } else if (image != nullptr && frame.function == nullptr &&
             (image->role == engine::Image::Role::Library || image->is_gpu())) {
    text += strfmt(" from {}", styled(Style::File, printable(image->name)));
  }
  return text;
}

void show_numbered_frame(Shell& shell, engine::Stack& stack, const engine::Frame& frame) {
  say("#{:<2} {}", frame.level, describe_frame(shell, stack, frame));
}

void show_source(Shell& shell, const engine::Frame& frame) {
  if (frame.source.file != nullptr) shell.sources().show_line(frame.source);
}

void show_selected_frame(Shell& shell) {
  const engine::View view = shell.frame_view();
  show_numbered_frame(shell, view.stack(), view.frame());
  show_source(shell, view.frame());
}

void show_new_focus(Shell& shell) {
  engine::Debugger& debugger = shell.debugger();
  const bool is_running = debugger.focus().is_running();
  say("[Switching to thread {}]{}",
      focus_description(debugger.process(), debugger.focus().thread()),
      is_running ? "(running)" : "");
  if (is_running) return;
  if (!shell.frame_view().stack().lane_is_active())
    write_error("warning: Current lane is inactive.");
  show_selected_frame(shell);
}

void show_variables(Shell& shell, engine::Stack& stack, const engine::Frame& frame,
                    const std::vector<const symbols::Variable*>& variables,
                    std::string_view indent) {
  engine::ExpressionContext context(shell.debugger().surroundings(), stack, frame);
  for (const symbols::Variable* variable : variables) {
    if (variable->name.empty()) continue;
    say("{}{} = {}", indent, styled(Style::Variable, variable->name),
        variable_text(shell, context, frame, *variable, values::Style::Listing));
  }
}

}  // namespace wavestep::cli
