#include "ui/cli/commands/code_range.h"

#include "support/text.h"

namespace wavestep::cli {

CodeRange whole_function(const engine::Image* image, const symbols::ElfSymbol* symbol) {
  if (symbol == nullptr) fail("No function contains specified address.");
  return {image, AddressRange{symbol->address, symbol->address + symbol->size} + image->bias,
          printable(symbol->name())};
}

CodeRange range_argument(Shell& shell, std::string_view arguments) {
  const engine::Program& program = shell.debugger().program();
  const engine::View view =
      arguments.empty() ? shell.frame_view("No frame selected.") : shell.debugger().view();
  // By name first, because a kernel that is not loaded yet has no address to evaluate to.
  if (!arguments.empty() && arguments.find_first_of("$+") == std::string_view::npos) {
    const auto [image, matches] =
        engine::NameSearch(program, view.context().vantage()).functions(unquote(arguments));
    if (matches.size() == 1)
      return whole_function(image, image->module->symbol_at(matches[0].entry));
  }

  std::vector<uint64_t> addresses;
  if (arguments.empty()) addresses.push_back(view.frame().activation->lookup_pc());
  for (const values::Expression& part : values::Expression::parse_list(arguments, view.context())) {
    addresses.push_back(values::to_address(part.evaluate(view.context()), view.context()).offset);
  }
  const engine::Image* image = program.image_at(addresses[0]);
  if (addresses.size() == 1)
    return whole_function(image, image != nullptr ? image->symbol_at(addresses[0]) : nullptr);
  const bool is_length = trim(arguments.substr(arguments.rfind(',') + 1)).starts_with('+');
  return {image, {addresses[0], addresses[1] + (is_length ? addresses[0] : 0)}};
}

}  // namespace wavestep::cli
