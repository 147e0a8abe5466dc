// Gives the input to every command that takes an expression, over a small made-up program. An
// `Error` is a right answer; a crash, a hang or a control character in the output is not.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "unit/values/sample_program.h"
#include "values/print.h"

namespace wavestep::values {
namespace {

using Command = std::string (*)(std::string_view, Context&);

std::string print(std::string_view arguments, Context& context) {
  const PrintOptions options = FormatSpec::take(arguments).applied_to({.max_depth = 4});
  const Value value = evaluate(arguments, context);
  context.store().record(value, context);
  return format_value(value, context, options);
}

std::string x(std::string_view arguments, Context& context) {
  FormatSpec spec = FormatSpec::take(arguments).completed({});
  if (spec.letter == 'i') return {};
  spec.count = std::clamp<int64_t>(spec.count, -64, 64);
  std::string rows;
  examine(to_address(evaluate(arguments, context), context), spec, context, {},
          [&](std::string_view text) { rows += text; });
  return rows;
}

std::string name_type(std::string_view arguments, Context& context) {
  return whatis(arguments, context, {.object = true});
}

void run(std::string_view input) {
  SampleProgram program;
  for (const Command command : {print, x, name_type, ptype}) {
    try {
      invariant(command(input, program).find('\033') == std::string::npos, "output is escaped");
    } catch (const Error&) {
      continue;
    }
  }
  try {
    format_printf(input, program);  // Its format is the user's own, and may hold anything.
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace wavestep::values

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  wavestep::values::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
