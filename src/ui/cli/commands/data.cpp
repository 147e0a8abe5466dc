#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/instructions.h"

namespace wavestep::cli {
namespace {

using values::FormatSpec;
using values::PrintOptions;
using values::Value;

struct PrintRequest {
  PrintOptions options;
  bool across_lanes = false;
  std::string_view expression;
};

/// "-pretty -elements 4 --". Without the closing "--" they would be a negated expression.
void take_print_options(std::string_view& arguments, PrintOptions& options) {
  static const std::map<std::string_view, bool PrintOptions::*> kSwitches = {
      {"-address", &PrintOptions::address},     {"-array-indexes", &PrintOptions::array_indexes},
      {"-null-stop", &PrintOptions::null_stop}, {"-object", &PrintOptions::object},
      {"-pretty", &PrintOptions::pretty},       {"-raw-values", &PrintOptions::raw},
      {"-symbol", &PrintOptions::symbol},       {"-static-members", &PrintOptions::static_members},
      {"-union", &PrintOptions::unions}};
  static const std::map<std::string_view, uint64_t PrintOptions::*> kLimits = {
      {"-elements", &PrintOptions::elements},
      {"-max-depth", &PrintOptions::max_depth},
      {"-repeats", &PrintOptions::repeats}};
  if (take_flag(arguments, "--") || !arguments.starts_with('-') ||
      arguments.find(" -- ") == std::string_view::npos)
    return;

  for (std::string_view word; (word = take_word(arguments)) != "--";) {
    const auto limit = kLimits.lower_bound(word);
    const auto on_off = kSwitches.lower_bound(word);
    if (word.size() > 1 && limit != kLimits.end() && limit->first.starts_with(word)) {
      const std::string_view number = take_word(arguments);
      const auto value =
          number == "unlimited" ? values::kUnlimited : parse_decimal<uint64_t>(number);
      if (!value) fail("Expected a number or \"unlimited\" after {}.", limit->first);
      options.*limit->second =
          *value == 0 && limit->first != "-max-depth" ? values::kUnlimited : *value;
    } else if (word.size() > 1 && on_off != kSwitches.end() && on_off->first.starts_with(word)) {
      options.*on_off->second = take_flag(arguments, "on") || !take_flag(arguments, "off");
    } else {
      fail("Unrecognized option at: {}", word);
    }
  }
}

PrintRequest parse_print(Shell& shell, std::string_view arguments) {
  PrintRequest request{shell.settings().print};
  // `print -lanes` alone is minus a variable of that name.
  const auto take_lanes = [&] { return arguments != "-lanes" && take_flag(arguments, "-lanes"); };
  request.across_lanes = take_lanes();
  take_print_options(arguments, request.options);
  request.options = FormatSpec::take(arguments).applied_to(request.options);
  request.across_lanes |= take_lanes();
  request.expression = arguments.empty() ? "$" : arguments;
  return request;
}

void print_value(Shell& shell, std::string_view arguments, bool shows_void) {
  const PrintRequest request = parse_print(shell, arguments);
  if (request.across_lanes) return print_across_lanes(shell, request.expression, request.options);
  const engine::View view = shell.debugger().view();
  const Value value = values::evaluate(request.expression, view.context());
  const bool is_void = value.type()->stripped()->kind == symbols::TypeKind::Void;
  if (is_void && !shows_void) return;
  const std::string text = values::format_value(value, view.context(), request.options);
  say("${} = {}", shell.debugger().store().record(value, view.context()), text);
}

void print(Shell& shell, std::string_view arguments) { print_value(shell, arguments, true); }

void call(Shell& shell, std::string_view arguments) { print_value(shell, arguments, false); }

void output(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) fail("Argument required (expression to compute).");
  const PrintRequest request = parse_print(shell, arguments);
  const engine::View view = shell.debugger().view();
  write_output(values::format_value(values::evaluate(request.expression, view.context()),
                                    view.context(), request.options));
}

void print_formatted(Shell& shell, std::string_view arguments) {
  write_output(values::format_printf(arguments, shell.debugger().view().context()));
}

void assign(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) fail("Argument required (expression to compute).");
  values::evaluate(arguments, shell.debugger().view().context());
}

void whatis(Shell& shell, std::string_view arguments) {
  say("type = {}", values::whatis(arguments.empty() ? "$" : arguments,
                                  shell.debugger().view().context(), shell.settings().print));
}

void ptype(Shell& shell, std::string_view arguments) {
  say("{}", values::ptype(arguments.empty() ? "$" : arguments, shell.debugger().view().context()));
}

Address show_memory(Shell& shell, Address start, const FormatSpec& format) {
  if (format.letter != 'i') {
    return values::examine(start, format, shell.debugger().view().context(), shell.settings().print,
                           [&](std::string_view text) {
                             shell.check_interrupt();
                             write_output(text);
                           });
  }
  if (format.count < 0) fail("Wavestep cannot disassemble backwards. Use \"disassemble\".");
  InstructionPrinter printer(shell, shell.debugger().program().image_at(start.offset), {});
  for (int64_t left = format.count; left > 0; --left) {
    shell.check_interrupt();
    start.offset = printer.show(start.offset);
  }
  return start;
}

void examine(Shell& shell, std::string_view arguments) {
  CommandMemory& memory = shell.memory();
  const FormatSpec format = arguments.empty()
                                ? memory.examine_format
                                : FormatSpec::take(arguments).completed(memory.examine_format);
  if (arguments.empty() && !memory.examine_next)
    fail("Argument required (starting display address).");
  const Address start =
      arguments.empty() ? *memory.examine_next : shell.evaluate_address(arguments);
  memory.examine_format = format;
  memory.examine_next = show_memory(shell, start, format);
}

bool examines_memory(const Display& display) {
  return display.format.size != 0 || display.format.letter == 'i' || display.format.letter == 's';
}

std::string title_of(const Display& display) {
  const FormatSpec& format = display.format;
  const std::string letters = strfmt(
      "{}{}{}", format.count != 1 ? std::to_string(format.count) : "",
      std::string(format.letter != 0, format.letter), std::string(format.size != 0, format.size));
  if (letters.empty()) return display.expression;
  return strfmt("{}/{} {}", examines_memory(display) ? "x" : "", letters, display.expression);
}

void show_display(Shell& shell, const Display& display) {
  const engine::View view = shell.debugger().view();
  const bool is_in_scope = display.function == nullptr ||
                           (view.has_frame() && view.frame().function != nullptr &&
                            view.frame().function->declared == display.function->declared);
  if (!display.is_enabled || !is_in_scope) return;
  try {
    values::Expression::parse(display.expression, view.context()).type(view.context());
  } catch (const Error&) {
    return;  // Its block has ended, or its registers are the other processor's.
  }

  write_output(strfmt("{}: {}{}", display.number, title_of(display),
                      examines_memory(display) ? "\n" : " = "));
  try {
    if (examines_memory(display)) {
      show_memory(shell, shell.evaluate_address(display.expression),
                  display.format.completed(shell.memory().examine_format));
    } else {
      say("{}",
          values::format_value(values::evaluate(display.expression, view.context()), view.context(),
                               display.format.applied_to(shell.settings().print)));
    }
  } catch (const Error& error) {
    say("<error: {}>", error.what());
  }
}

/// Whether an expression means something else, or nothing, outside the selected frame's function.
bool uses_locals(const engine::View& view, std::string_view expression) {
  constexpr std::string_view kLetters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$";
  for (size_t at = 0; (at = expression.find_first_of(kLetters, at)) != std::string_view::npos;) {
    const std::string_view name =
        expression.substr(at, expression.find_first_not_of(kLetters, at) - at);
    if (view.context().find_local(name)) return true;
    at += name.size();
  }
  return false;
}

void display(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) return show_displays(shell);
  Display added{.format = FormatSpec::take(arguments), .expression = std::string(arguments)};
  const engine::View view = shell.debugger().view();
  // Registers can be asked for before there are any.
  if (view.has_frame() || !arguments.starts_with('$'))
    values::Expression::parse(arguments, view.context()).type(view.context());
  if (view.has_frame() && uses_locals(view, arguments)) added.function = view.frame().function;
  added.number = ++shell.memory().last_display;
  show_display(shell, shell.memory().displays[added.number] = added);
}

std::vector<int> chosen_displays(Shell& shell, std::string_view arguments) {
  std::vector<int> numbers = IdList::parse(shell, arguments).ids();
  for (const int number : numbers) {
    if (!shell.memory().displays.contains(number)) fail("No display number {}.", number);
  }
  if (!arguments.empty()) return numbers;
  for (const auto& [number, display] : shell.memory().displays) numbers.push_back(number);
  return numbers;
}

void undisplay(Shell& shell, std::string_view arguments) {
  for (const int number : chosen_displays(shell, arguments)) shell.memory().displays.erase(number);
}

Command::Handler enable_display(bool is_enabled) {
  return [=](Shell& shell, std::string_view arguments) {
    for (const int number : chosen_displays(shell, arguments))
      shell.memory().displays[number].is_enabled = is_enabled;
  };
}

void info_display(Shell& shell, std::string_view /*arguments*/) {
  if (shell.memory().displays.empty()) return say("There are no auto-display expressions now.");
  say("Auto-display expressions now in effect:\nNum Enb Expression");
  for (const auto& [number, display] : shell.memory().displays) {
    say("{}:   {}  {}", number, display.is_enabled ? 'y' : 'n', title_of(display));
  }
}

void show_convenience(Shell& shell, std::string_view /*arguments*/) {
  const engine::View view = shell.debugger().view();
  for (const auto& [name, value] : shell.debugger().store().variables()) {
    say("${} = {}", name,
        values::format_value(value, view.context(), shell.settings().print,
                             values::Style::Listing));
  }
}

}  // namespace

void show_displays(Shell& shell) {
  for (const auto& [number, display] : shell.memory().displays) show_display(shell, display);
}

std::vector<Command> data_commands() {
  constexpr Completes kNames = Completes::Expression;
  return {
      {"print",
       print,
       "[-lanes] [OPTION... --] [/FORMAT] [EXPRESSION]",
       "Show the value of a C++ expression.\nFormats: x d u o t z c a f s, and r for a container's "
       "own members.\n"
       "With -lanes it is shown for every lane of the wave.\nThe options are those of \"set "
       "print\", as in -pretty or -elements 10.",
       "print *out@8\nprint/x $exec\nprint -lanes sum",
       {"p", "inspect"},
       kNames,
       Command::Repeat::Yes},
      {"call",
       call,
       "EXPRESSION",
       "Call a function of the host, and show its result if it has one.",
       "call dump_state(3)",
       {},
       kNames},
      {"output",
       output,
       "[/FORMAT] EXPRESSION",
       "Show a value alone, without a newline or a place in the history.",
       "output/x flags",
       {},
       kNames},
      {"printf",
       print_formatted,
       "\"FORMAT\", VALUES...",
       "Print as C's printf does.",
       "printf \"%d: %f\\n\", i, out[i]",
       {},
       kNames},
      {"set",
       assign,
       "SETTING VALUE | $NAME = VALUE",
       "Change a setting, or evaluate an assignment.",
       "set $limit = 10",
       {},
       kNames},
      {"set variable",
       assign,
       "ASSIGNMENT",
       "Assign to a variable, even one that is named like a setting.",
       "set variable width = 64",
       {"var"},
       kNames},
      {"whatis",
       whatis,
       "EXPRESSION | TYPE",
       "Show the name of a type.",
       "whatis out[0]",
       {},
       kNames},
      {"ptype",
       ptype,
       "[/o] EXPRESSION | TYPE",
       "Show the definition of a type, with /o also its layout.",
       "ptype/o struct Particle",
       {},
       kNames},
      {"x",
       examine,
       "[/COUNT FORMAT SIZE] [ADDRESS]",
       "Show memory.\nFormats are those of \"print\", and i for instructions. Sizes: b h w g.\n"
       "An address may name its space: local#0x10, private_lane#0x24.",
       "x/8fw out\nx/4i $pc",
       {},
       kNames,
       Command::Repeat::WithoutArguments},
      {"display",
       display,
       "[/FORMAT] [EXPRESSION]",
       "Show an expression at every stop.",
       "display/x $exec",
       {"disp"},
       kNames},
      {"undisplay", undisplay, "[NUMBER...]", "Delete some displays, or all.", "undisplay 1"},
      {"delete display", undisplay, "[NUMBER...]", "The same as \"undisplay\".",
       "delete display 1"},
      {"enable display", enable_display(true), "[NUMBER...]", "Enable some displays, or all.",
       "enable display 1"},
      {"disable display", enable_display(false), "[NUMBER...]", "Disable some displays, or all.",
       "disable display 1"},
      {"info display", info_display, "", "List the displays.", "info display"},
      {"show convenience", show_convenience, "", "List the convenience variables.",
       "show convenience"},
  };
}

}  // namespace wavestep::cli
