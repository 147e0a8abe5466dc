#include <bit>

#include "engine/inspect/buffer.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/heat_map.h"
#include "values/expression.h"

namespace wavestep::cli {
namespace {

constexpr uint64_t kMostNumbers = uint64_t{1} << 24;

/// Removes "> FILE.png" from the end of `arguments`, if it is there.
std::optional<std::string> take_file(std::string_view& arguments) {
  size_t arrow = arguments.rfind('>');
  if (arrow != arguments.npos && arrow != 0 && arguments[arrow - 1] == '-') arrow = arguments.npos;
  const size_t start = arrow != arguments.npos ? arrow : arguments.rfind(' ');
  if (start == arguments.npos) return std::nullopt;
  const std::string_view path = trim(arguments.substr(start + 1));
  if (!unquote(path).ends_with(".png")) return std::nullopt;
  arguments = trim(arguments.substr(0, start));
  return path_argument(path);
}

bool is_expression(std::string_view text, const engine::View& view) {
  try {
    values::Expression::parse(text, view.context());
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Removes the last word from `arguments`, if only the rest is an expression.
std::optional<uint64_t> take_width(Shell& shell, std::string_view& arguments) {
  const engine::View view = shell.debugger().view();
  const size_t blank = arguments.rfind(' ');
  if (blank == arguments.npos || is_expression(arguments, view) ||
      !is_expression(arguments.substr(0, blank), view)) {
    return std::nullopt;
  }
  const int64_t width = shell.evaluate_integer(arguments.substr(blank + 1));
  if (width < 1) fail("The width must be at least 1.");
  arguments = trim(arguments.substr(0, blank));
  return width;
}

/// A power of two, as blocks are, so that their patterns line up.
uint64_t usual_width(uint64_t count) {
  constexpr uint64_t kLeast = 64;
  return std::max(kLeast, uint64_t{1} << std::bit_width(count) / 2);
}

std::string counted(uint64_t count, std::string_view one, std::string_view several) {
  return strfmt("{} {}", count, count == 1 ? one : several);
}

void describe(std::string_view expression, const engine::Buffer& buffer, uint64_t width) {
  const engine::Buffer::Summary summary = buffer.summary();
  std::string text =
      strfmt("{}: {}{} of type {}, {} to a row", expression,
             buffer.total > kMostNumbers ? strfmt("the first {} of ", kMostNumbers) : "",
             counted(buffer.total, "number", "numbers"),
             printable(values::type_name(buffer.element)), width);
  if (summary.least) text += strfmt(", from {:g} to {:g}", *summary.least, *summary.greatest);
  if (summary.first_nan) {
    text +=
        strfmt(". {}, the first at [{}]", counted(summary.nans, "NaN", "NaNs"), *summary.first_nan);
  }
  if (summary.infinities != 0) text += ". " + counted(summary.infinities, "infinity", "infinities");
  say("{}.", text);
}

void plot(Shell& shell, std::string_view arguments) {
  const std::optional<std::string> file = take_file(arguments);
  if (arguments.empty()) fail("Argument required (an array, or a pointer into an allocation).");
  if (const size_t arrow = arguments.rfind(" > ");
      arrow != arguments.npos && arguments.find_first_of(")]?", arrow) == arguments.npos) {
    fail("The name of the file must end in \".png\".");
  }
  const std::optional<uint64_t> asked = take_width(shell, arguments);
  const engine::View view = shell.debugger().view();
  const engine::Buffer buffer =
      engine::read_buffer(arguments, shell.debugger().surroundings(), view, kMostNumbers);
  const uint64_t count = buffer.numbers.size();
  const uint64_t width =
      std::min(count, asked.value_or(buffer.width != 0 ? buffer.width : usual_width(count)));
  describe(arguments, buffer, width);
  file ? save_heat_map(buffer, width, *file) : draw_heat_map(buffer, width);
}

}  // namespace

std::vector<Command> plot_commands() {
  return {
      {"plot",
       plot,
       "EXPRESSION [WIDTH] [> FILE.png]",
       "Draw a buffer as a heat map with its NaNs marked, or write that as a PNG.\nThe buffer is "
       "an array, a vector, *POINTER@COUNT, or a pointer, which stands for the rest of its HIP "
       "allocation. WIDTH is the length of a row.",
       "plot image 640\nplot *out@256 > out.png",
       {},
       Completes::Expression}};
}

}  // namespace wavestep::cli
