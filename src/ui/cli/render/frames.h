#pragma once

#include <string>

#include "engine/focus.h"
#include "ui/cli/shell.h"

namespace wavestep::cli {

/// A local variable or parameter, or why it cannot be read. `context` is that of `frame`.
std::string variable_text(Shell& shell, engine::ExpressionContext& context,
                          const engine::Frame& frame, const symbols::Variable& variable,
                          values::Style style);

struct Argument {
  std::string name;
  std::string text;
};
/// As `set print frame-arguments` has them shown in a frame's line.
std::vector<Argument> arguments_of(Shell& shell, engine::Stack& stack, const engine::Frame& frame);

/// "0x... in f (a=1) at file.hip:3", with the address only where the line does not say it all.
std::string describe_frame(Shell& shell, engine::Stack& stack, const engine::Frame& frame);
/// The same, after "#2  ".
void show_numbered_frame(Shell& shell, engine::Stack& stack, const engine::Frame& frame);
/// The frame's source line, if it has one.
void show_source(Shell& shell, const engine::Frame& frame);
/// The selected frame, numbered, and its source line.
void show_selected_frame(Shell& shell);
/// What follows a command that has selected a thread or a lane.
void show_new_focus(Shell& shell);

/// "name = value" for each, after `indent`.
void show_variables(Shell& shell, engine::Stack& stack, const engine::Frame& frame,
                    const std::vector<const symbols::Variable*>& variables,
                    std::string_view indent = {});

}  // namespace wavestep::cli
