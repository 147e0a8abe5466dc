#include "symbols/symbol_table.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "symbols/names.h"

namespace wavestep::symbols {
namespace {

/// Prefers "malloc" to "__libc_malloc", "raise" to "gsignal", and anything with a size to a mere
/// label.
auto rank(const ElfSymbol& symbol) {
  return std::tuple(symbol.size == 0, !symbol.is_global, symbol.linkage_name.find_first_not_of('_'),
                    symbol.linkage_name.size(), symbol.linkage_name);
}

template <class Predicate>
const ElfSymbol* find_preferring_global(std::span<const ElfSymbol> symbols, Predicate matches) {
  const ElfSymbol* local = nullptr;
  for (const ElfSymbol& symbol : symbols) {
    if (!matches(symbol)) continue;
    if (symbol.is_global) return &symbol;
    if (local == nullptr) local = &symbol;
  }
  return local;
}

}  // namespace

SymbolTable::SymbolTable(std::vector<ElfSymbol> symbols, std::span<const Section> sections)
    : symbols_(std::move(symbols)), sections_(sections) {
  std::ranges::sort(symbols_, [](const ElfSymbol& a, const ElfSymbol& b) {
    return a.address != b.address ? a.address < b.address : rank(a) < rank(b);
  });
  const auto repeats = std::ranges::unique(symbols_, [](const ElfSymbol& a, const ElfSymbol& b) {
    return a.address == b.address && a.linkage_name == b.linkage_name;
  });
  symbols_.erase(repeats.begin(), repeats.end());
  mark_kernels();
}

void SymbolTable::mark_kernels() {
  constexpr std::string_view kDescriptorSuffix = ".kd";
  std::set<std::string_view> kernels;
  for (const ElfSymbol& symbol : symbols_) {
    const std::string_view name = symbol.linkage_name;
    if (!name.ends_with(kDescriptorSuffix)) continue;
    kernels.insert(name.substr(0, name.size() - kDescriptorSuffix.size()));
  }
  for (ElfSymbol& symbol : symbols_) {
    symbol.is_kernel = symbol.is_code() && kernels.contains(symbol.linkage_name);
  }
}

const ElfSymbol* SymbolTable::at(uint64_t address) const {
  const auto section = std::ranges::find_if(
      sections_, [&](const Section& candidate) { return candidate.range.contains(address); });
  if (section == sections_.end()) return nullptr;

  // A label reaches as far as the next symbol, but a function that encloses it is a better answer.
  const ElfSymbol* label = nullptr;
  auto next = std::ranges::upper_bound(symbols_, address, {}, &ElfSymbol::address);
  while (next != symbols_.begin() && std::prev(next)->address >= section->range.begin) {
    next = std::ranges::lower_bound(symbols_, std::prev(next)->address, {}, &ElfSymbol::address);
    if (next->kind == ElfSymbol::Kind::ThreadLocal) continue;
    if (next->size != 0) return address - next->address < next->size ? &*next : label;
    if (label == nullptr) label = &*next;
  }
  return label;
}

const ElfSymbol* SymbolTable::find(std::string_view linkage_name) const {
  return find_preferring_global(
      symbols_, [&](const ElfSymbol& symbol) { return symbol.linkage_name == linkage_name; });
}

const ElfSymbol* SymbolTable::find_data(std::string_view qualified_name) const {
  const std::string wanted = canonical_name(qualified_name);
  const std::string_view stem = stem_of(split_name(wanted).components.back());
  return find_preferring_global(symbols_, [&](const ElfSymbol& symbol) {
    std::string_view name = symbol.linkage_name;
    if (symbol.is_code() || name.find(stem) == std::string_view::npos) return false;
    // With -fgpu-rdc, a static variable is exported under a name that is unique to its unit.
    for (const std::string_view suffix : {".static.", ".intern."}) {
      name = name.substr(0, name.find(suffix));
    }
    return name == qualified_name || canonical_name(demangle(name)) == wanted;
  });
}

}  // namespace wavestep::symbols
