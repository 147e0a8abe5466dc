#include "engine/inspect/declarations.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/instructions.h"

namespace wavestep::cli {
namespace {

using engine::Image;
using symbols::ElfSymbol;
using symbols::NameFilter;
using symbols::NameKind;
using symbols::SourceLine;

std::string labelled(const Image& image, uint64_t address) {
  const ElfSymbol* symbol = image.symbol_at(address);
  if (symbol == nullptr) return strfmt("{:#x}", address);
  return strfmt("{:#x} {}", address, symbol_label(*symbol, address - image.bias));
}

void info_line(Shell& shell, std::string_view arguments) {
  std::string current;
  if (arguments.empty()) arguments = current = std::to_string(current_source(shell).line);
  const engine::LocationSpec spec = location_argument(shell, arguments);
  for (const engine::CodeLocation& location : resolve_location(shell, arguments)) {
    const symbols::Function* function = location.site.function;
    uint64_t address = location.address();
    if (std::holds_alternative<engine::FunctionSpec>(spec) && function != nullptr)
      address = function->entry + location.image->bias;
    const auto entry = location.image ? location.image->line_at(address) : std::nullopt;
    if (!entry || entry->source.line == 0) {
      say("No line number information available for address {:#x}", address);
      continue;
    }
    const auto* asked = std::get_if<engine::LineSpec>(&spec);
    const SourceLine source = asked != nullptr ? location.site.source : entry->source;
    const std::string name = printable(source.file->name);
    const std::string start = labelled(*location.image, entry->range.begin);
    const std::string end = labelled(*location.image, entry->range.end);
    if (asked != nullptr && asked->line != source.line) {
      say("Line {} of \"{}\" is at address {} but contains no code.", asked->line, name, start);
    } else if (arguments.starts_with('*') && address != entry->range.begin) {
      say("Address {:#x} is at {} in line {} of \"{}\", which starts at address {} and ends at {}.",
          address, labelled(*location.image, address), source.line, name, start, end);
    } else {
      say("Line {} of \"{}\" starts at address {} and ends at {}.", source.line, name, start, end);
    }
    shell.memory().examine_next = Address{entry->range.begin};
  }
}

void info_symbol(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) fail("Argument required (address).");
  const Address address = shell.evaluate_address(arguments);
  const engine::Program& program = shell.debugger().program();
  const auto symbol =
      address.space == AddressSpace::Global ? program.symbol_at(address.offset) : std::nullopt;
  if (!symbol) return say("No symbol matches {}.", arguments);

  const Image& image = *program.image_at(address.offset);
  std::string text = symbol->name + (symbol->offset == 0 ? "" : strfmt(" + {}", symbol->offset));
  for (const symbols::Section& section : image.module->sections()) {
    if (!section.range.contains(address.offset - image.bias)) continue;
    text += " in section " + section.name;
    break;
  }
  if (image.role != Image::Role::Executable) text += " of " + image.name;
  say("{}", printable(text));
}

void info_address(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) fail("Argument required.");
  const engine::View view = shell.debugger().view();
  const values::Value value = values::evaluate(arguments, view.context());
  if (!value.address()) return say("Symbol \"{}\" is not in memory here.", arguments);
  const char* what = value.type()->stripped()->kind == symbols::TypeKind::Function ? "a function"
                     : view.context().find_local(arguments)                        ? "a variable"
                     : shell.debugger().program().image_at(value.address()->offset) != nullptr
                         ? "static storage"
                         : "a variable";
  say("Symbol \"{}\" is {} at address {}.", arguments, what, to_string(*value.address()));
}

void show_declarations(const std::vector<engine::Declaration>& declarations) {
  std::optional<std::string> shown;
  for (const auto& [name, where, type, text] : declarations) {
    const std::string file = where.file != nullptr ? where.file->name : "";
    if (std::exchange(shown, file) != file) {
      say("{}", file.empty() ? "" : strfmt("\nFile {}:", printable(file)));
    }
    say("{}\t{}", where.line == 0 ? "" : strfmt("{}:", where.line), printable(text));
  }
}

Command::Handler listing_command(const char* noun, NameKind kind) {
  return [=](Shell& shell, std::string_view arguments) {
    const bool is_quiet = take_flag(arguments, "-q");
    const bool needs_debug_info = take_flag(arguments, "-n");
    const NameFilter wanted = regex_argument(arguments);
    const engine::Program& program = shell.debugger().program();
    if (!is_quiet && arguments.empty()) say("All defined {}:", noun);
    if (!is_quiet && !arguments.empty())
      say("All {} matching regular expression \"{}\":", noun, arguments);
    show_declarations(engine::list_declarations(program, kind, wanted));
    if (needs_debug_info) return;
    const OutputHeading heading("\nNon-debugging symbols:\n");
    for (const auto& [address, name] : engine::list_plain_symbols(program, kind, wanted)) {
      shell.check_interrupt();
      say("{:#018x}  {}", address, printable(name));
    }
  };
}

}  // namespace

std::vector<Command> symbol_commands() {
  const char* const usage = "[-q] [-n] [REGEXP]";
  return {
      {"info line",
       info_line,
       "[LOCATION]",
       "Show the addresses of a line's code.",
       "info line saxpy.hip:14",
       {"li"},
       Completes::Location},
      {"info symbol",
       info_symbol,
       "ADDRESS",
       "Name the symbol at an address.",
       "info symbol $pc",
       {},
       Completes::Expression},
      {"info address",
       info_address,
       "NAME",
       "Show where a symbol is stored.",
       "info address scale",
       {},
       Completes::Expression},
      {"info functions", listing_command("functions", NameKind::Function), usage,
       "List functions and kernels, outside system libraries.", "info functions ^reduce"},
      {"info variables", listing_command("variables", NameKind::Variable), usage,
       "List global variables, outside system libraries.", "info variables count"},
      {"info types", listing_command("types", NameKind::Type), usage,
       "List types, outside system libraries.", "info types Particle"},
  };
}

}  // namespace wavestep::cli
