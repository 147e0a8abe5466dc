#include <set>

#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/instructions.h"

namespace wavestep::cli {
namespace {

using engine::Image;
using symbols::ElfSymbol;
using symbols::NameFilter;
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

/// Declarations by file and then by name. The host's and the GPU's copies of one fall together.
class Declarations {
 public:
  void add(const SourceLine& where, const std::string& name, const std::string& text) {
    by_file_[where.file != nullptr ? where.file->name : ""].emplace(name, where.line, text);
  }

  void print() const {
    for (const auto& [file, declarations] : by_file_) {
      say("{}", file.empty() ? "" : strfmt("\nFile {}:", printable(file)));
      for (const auto& [name, line, text] : declarations)
        say("{}\t{}", line == 0 ? "" : strfmt("{}:", line), printable(text));
    }
  }

 private:
  std::map<std::string, std::set<std::tuple<std::string, unsigned, std::string>>> by_file_;
};

void add_functions(const symbols::Module& module, const NameFilter& wanted, Declarations& all) {
  for (const symbols::Function* function : module.list_functions(wanted)) {
    if (function->is_launch_stub || function->is_inlined()) continue;
    const bool has_parameters = function->signature != function->name;
    const std::string text = has_parameters
                                 ? values::type_name(function->type->target, function->signature)
                                 : values::type_name(function->type, function->name);
    all.add(function->declared, function->name,
            strfmt("{}{};", function->is_external ? "" : "static ", text));
  }
}

void add_variables(const symbols::Module& module, const NameFilter& wanted, Declarations& all) {
  for (const symbols::Variable* variable : module.list_variables(wanted)) {
    all.add(variable->declared, variable->qualified_name,
            strfmt("{}{};", variable->is_external ? "" : "static ",
                   values::type_name(variable->type, variable->qualified_name)));
  }
}

void add_types(const symbols::Module& module, const NameFilter& wanted, Declarations& all) {
  for (const auto& [type, where] : module.list_types(wanted)) {
    const bool is_typedef = type->kind == symbols::TypeKind::Typedef;
    all.add(where, type->name,
            is_typedef ? strfmt("typedef {};", values::type_name(type->target, type->name))
                       : type->name + (where.file != nullptr ? ";" : ""));
  }
}

struct Listing {
  const char* noun;
  void (*add)(const symbols::Module&, const NameFilter&, Declarations&);
  std::optional<ElfSymbol::Kind> plain_symbols;
};

void show_plain_symbols(Shell& shell, ElfSymbol::Kind kind, const NameFilter& wanted) {
  const OutputHeading heading("\nNon-debugging symbols:\n");
  for (const engine::ImagePtr& image : shell.debugger().program().images()) {
    if (image->is_system_library() || image->belongs_to_runtime()) continue;
    for (const ElfSymbol& symbol : image->module->symbols()) {
      shell.check_interrupt();
      if (symbol.kind != kind || symbol.is_launch_stub() || !wanted(symbol.name())) continue;
      const bool is_described = symbol.is_code()
                                    ? image->module->function_at(symbol.address) != nullptr
                                    : image->module->find_variable(symbol.name()) != nullptr;
      if (!is_described)
        say("{:#018x}  {}", symbol.address + image->bias, printable(symbol.name()));
    }
  }
}

Command::Handler listing_command(const Listing& listing) {
  return [=](Shell& shell, std::string_view arguments) {
    const bool is_quiet = take_flag(arguments, "-q");
    const bool needs_debug_info = take_flag(arguments, "-n");
    const NameFilter wanted = regex_argument(arguments);
    Declarations all;
    for (const engine::ImagePtr& image : shell.debugger().program().images()) {
      if (!image->is_system_library()) listing.add(*image->module, wanted, all);
    }
    if (!is_quiet && arguments.empty()) say("All defined {}:", listing.noun);
    if (!is_quiet && !arguments.empty())
      say("All {} matching regular expression \"{}\":", listing.noun, arguments);
    all.print();
    if (listing.plain_symbols && !needs_debug_info)
      show_plain_symbols(shell, *listing.plain_symbols, wanted);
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
      {"info functions", listing_command({"functions", add_functions, ElfSymbol::Kind::Function}),
       usage, "List functions and kernels, outside system libraries.", "info functions ^reduce"},
      {"info variables", listing_command({"variables", add_variables, ElfSymbol::Kind::Object}),
       usage, "List global variables, outside system libraries.", "info variables count"},
      {"info types", listing_command({"types", add_types}), usage,
       "List types, outside system libraries.", "info types Particle"},
  };
}

}  // namespace wavestep::cli
