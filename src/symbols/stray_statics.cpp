#include "symbols/stray_statics.h"

#include <algorithm>

#include "support/format.h"
#include "symbols/shared_variables.h"

namespace wavestep::symbols {
namespace {

struct Static {
  Die variable;
  Die parent;
};

struct Survey {
  std::map<std::string_view, std::vector<Static>> statics;  ///< By name.
  std::vector<Die> abstract_functions;
};

Survey survey(const Units& units) {
  Survey found;
  for (const Unit& unit : units.all()) {
    std::vector<Die> path;
    unit.root().scan([&](Die die, unsigned depth) {
      path.resize(depth);
      const Die parent = path.empty() ? Die() : path.back();
      path.push_back(die);
      if (die.has(DW_AT_inline)) found.abstract_functions.push_back(die);
      if (parent.tag() == DW_TAG_subprogram && is_in_shared_memory(die))
        found.statics[die.name()].push_back({die, parent});
    });
  }
  return found;
}

/// The symbol of each of these variables, which all have one name. Empty if that is not known.
/// DWARF's references to the variables remain as undefined symbols, in the order of creation.
std::vector<std::string_view> symbols_of(std::span<const Static> namesakes,
                                         std::span<const std::string_view> undefined) {
  const std::string_view name = namesakes.front().variable.name();
  const std::string suffix = strfmt("E{}{}", name.size(), name);
  std::vector<std::string_view> symbols;
  std::ranges::copy_if(undefined, std::back_inserter(symbols), [&](std::string_view symbol) {
    return symbol.starts_with("_ZZ") && symbol.ends_with(suffix);
  });
  if (symbols.size() != namesakes.size()) symbols.clear();
  return symbols;
}

}  // namespace

StrayStatics find_stray_statics(const Units& units, const ElfFile& file) {
  Survey found = survey(units);
  const std::vector<std::string_view> undefined = file.undefined_symbols();
  StrayStatics strays;
  for (auto& [name, namesakes] : found.statics) {
    std::ranges::sort(namesakes, {},
                      [](const Static& entry) { return creation_order(entry.variable); });
    const std::vector<std::string_view> symbols = symbols_of(namesakes, undefined);
    for (size_t index = 0; index < namesakes.size(); ++index) {
      const auto [variable, parent] = namesakes[index];
      if (parent.has(DW_AT_abstract_origin)) strays.emplace(parent.origin().id(), variable);
      if (!parent.name().empty() || symbols.empty()) continue;
      for (const Die function : found.abstract_functions) {
        if (symbol_name(variable, function) == symbols[index])
          strays.emplace(function.id(), variable);
      }
    }
  }
  return strays;
}

}  // namespace wavestep::symbols
