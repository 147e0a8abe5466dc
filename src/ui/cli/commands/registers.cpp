#include "engine/inspect/registers.h"

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/code_range.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/instructions.h"

namespace wavestep::cli {
namespace {

using engine::Register;
using Group = Register::Group;

void show_register(Shell& shell, const engine::View& view, const Register& shown,
                   std::string_view name) {
  const values::Value value = view.context().find_dollar(shown.name).value();
  const auto text = [&](char format) {
    values::PrintOptions options = shell.settings().print;
    options.format = format;
    options.pretty = false;
    return values::format_value(value, view.context(), options, values::Style::Listing);
  };
  const bool is_scalar = shown.type->size() <= 8 && value.read(view.context()).gaps.empty();
  if (is_scalar) return say("{:<14} {:<19} {}", name, text('x'), text(0));
  say("{:<14} {}", name, text(shown.group == Group::Vector ? 'x' : 0));
}

void show_registers(Shell& shell, std::string_view arguments, bool shows_all) {
  static const std::map<std::string_view, Group> kGroups = {{"float", Group::Float},
                                                            {"scalar", Group::Scalar},
                                                            {"vector", Group::Vector},
                                                            {"system", Group::System}};
  const engine::View view = shell.frame_view("The program has no registers now.");
  const engine::Thread& thread = shell.debugger().focus().thread();
  values::TypeFactory& types = shell.debugger().store().types();
  const auto is_general = [&](Group group) {
    return thread.is_wave() ? group != Group::System
                            : group == Group::General || group == Group::System;
  };

  if (arguments.empty()) arguments = shows_all ? "all" : "general";
  while (!arguments.empty()) {
    std::string_view name = take_word(arguments);
    if (name.starts_with('$')) name.remove_prefix(1);
    if (const std::optional<Register> one = engine::find_register(name, thread, types)) {
      show_register(shell, view, *one, name);
      continue;
    }
    const auto group = kGroups.find(name);
    if (group == kGroups.end() && name != "all" && name != "general")
      fail("Invalid register `{}'", name);
    for (const Register& each : engine::registers_of(shell.debugger().process(), thread, types)) {
      if (group != kGroups.end() ? each.group == group->second
                                 : name == "all" || is_general(each.group)) {
        show_register(shell, view, each, each.name);
      }
    }
  }
}

/// Shows the source of the code at `address`, unless it is the line that was shown last.
void show_source_change(Shell& shell, const engine::Image& image, uint64_t address,
                        symbols::SourceLine& last) {
  const std::optional<symbols::LineEntry> entry = image.line_at(address);
  if (!entry || entry->source.line == 0 || entry->source == last) return;
  const auto& [file, line] = entry->source;
  if (last.file != nullptr) say("");
  if (file != last.file) say("{}:", printable(file->name));
  const SourceViewer::Text* text = shell.sources().text_of(*file);
  const bool has_text = text != nullptr && line <= text->lines.size();
  say("{}\t{}", line, has_text ? text->lines[line - 1] : "in " + printable(file->name));
  last = entry->source;
}

void disassemble(Shell& shell, std::string_view arguments) {
  const std::string_view flags = arguments.starts_with('/') ? take_word(arguments).substr(1) : "";
  if (flags.find_first_not_of("rbsm") != std::string_view::npos)
    fail("Invalid disassembly modifier.");
  const bool shows_source = flags.find_first_of("sm") != std::string_view::npos;
  const auto [image, range, function] = range_argument(shell, arguments);

  if (function.empty()) {
    say("Dump of assembler code from {:#x} to {:#x}:", range.begin, range.end);
  } else {
    say("Dump of assembler code for function {}:", function);
  }
  InstructionPrinter printer(shell, image,
                             {.shows_bytes = flags.find_first_of("rb") != std::string_view::npos,
                              .names_function = function.empty(),
                              .pads_address = true});
  symbols::SourceLine last;
  for (uint64_t address = range.begin; address < range.end; address = printer.show(address)) {
    shell.check_interrupt();
    if (shows_source && image != nullptr) show_source_change(shell, *image, address, last);
  }
  say("End of assembler dump.");
}

Command::Handler registers_command(bool shows_all) {
  return [=](Shell& shell, std::string_view arguments) {
    show_registers(shell, arguments, shows_all);
  };
}

}  // namespace

std::vector<Command> register_commands() {
  return {
      {"info registers",
       registers_command(false),
       "[NAME | GROUP]...",
       "Show registers.\nThe groups are general, scalar, vector, float, system and all.",
       "info registers exec v0",
       {"r", "reg"}},
      {"info all-registers", registers_command(true), "", "Show every register.",
       "info all-registers"},
      {"disassemble",
       disassemble,
       "[/s] [/r] [FUNCTION | START,END | START,+LENGTH]",
       "Show machine code: with /s its source too, with /r its bytes.",
       "disassemble /s\ndisassemble $pc,+32",
       {},
       Completes::Expression},
  };
}

}  // namespace wavestep::cli
