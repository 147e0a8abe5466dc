// From addresses to lines and functions, and back.

#include <algorithm>
#include <climits>
#include <set>

#include "symbols/cursor.h"
#include "symbols/module_parts.h"
#include "symbols/names.h"

namespace wavestep::symbols {
namespace {

/// Code that belongs to a line: a row of the line table, or the start of a call that was inlined.
struct LineCode {
  uint64_t address = 0;
  const SourceFile* file = nullptr;
  const Unit::InlinedCall* call = nullptr;
};

/// Gathers the code of the first line, from a given one on, that has any.
struct LineSearch {
  unsigned wanted = 0;
  unsigned best = UINT_MAX;
  std::vector<LineCode> code;
  std::vector<LineCode> fragments;  ///< Rows of the wanted line that are not statements.

  void offer(unsigned line, const LineCode& candidate) {
    if (candidate.file == nullptr || line < wanted || line > best) return;
    if (line < best) code.clear();
    best = line;
    code.push_back(candidate);
  }

  /// Whether the unit knows the file.
  bool search(const Unit& unit, std::string_view name) {
    std::vector<const SourceFile*> files = unit.files();
    for (const SourceFile*& file : files) {
      if (file != nullptr && !file_matches(*file, name)) file = nullptr;
    }
    if (std::ranges::count(files, nullptr) == std::ssize(files)) return false;
    const auto matching = [&](size_t number) {
      return number < files.size() ? files[number] : nullptr;
    };

    for (const LineRow& row : unit.lines().rows()) {
      const LineCode candidate{row.address, matching(row.file)};
      if (row.ends_sequence || candidate.file == nullptr) continue;
      if (row.is_statement) {
        offer(row.line, candidate);
      } else if (row.line == wanted) {
        fragments.push_back(candidate);
      }
    }
    for (const Unit::InlinedCall& call : unit.inlined_calls()) {
      offer(call.line, {call.entry, matching(call.file), &call});
    }
    return true;
  }
};

/// Several functions share an address where calls were inlined. The line belongs to the one that
/// begins closest above it, unless it is the line that calls that one.
const Function* owner_of_line(const Function* innermost, SourceLine line) {
  const Function* owner = nullptr;
  for (const Function* function = innermost; function != nullptr; function = function->caller) {
    const SourceLine start = function->declared;
    if (start.file != line.file || start.line > line.line) continue;
    if (function->call_site == line && start != line) continue;
    if (owner == nullptr || start.line > owner->declared.line) owner = function;
  }
  return owner != nullptr ? owner : innermost;
}

/// A site in `function`, which sees any call that was inlined there as the line of that call.
CodeSite site_in(const Module& module, const Function* function, uint64_t address) {
  CodeSite site{.address = address, .function = function, .symbol = module.symbol_at(address)};
  if (const auto entry = module.line_at(address)) site.source = entry->source;
  for (auto* inner = module.innermost_function_at(address); inner != nullptr;
       inner = inner->caller) {
    if (inner->is_inlined() && inner->caller == function) site.source = inner->call_site;
  }
  return site;
}

CodeSite past_prologue(const Module& module, const CodeSite& site) {
  if (site.function == nullptr || site.function->is_inlined()) return site;
  const AddressRange prologue{site.function->entry, module.skip_prologue(site.function->entry)};
  // An optimiser moves statements into the prologue, and those are still worth stopping at.
  const bool moves = !site.function->is_optimized || site.address == prologue.begin;
  if (!moves || !prologue.contains(site.address)) return site;
  return site_in(module, site.function, prologue.end);
}

/// One site for each function among the code of line `found`.
LineSites choose_sites(const Module& module, ScopeReader& scopes, std::vector<LineCode> all,
                       unsigned asked, unsigned found) {
  // Each function gets its lowest address. On the host, where GDB sets the expectation and ignores
  // calls, they count only in a function that has no row for the line.
  const bool prefers_rows = module.architecture() == Architecture::X86;
  std::ranges::sort(all, {}, [&](const LineCode& code) {
    const bool is_call = code.call != nullptr;
    return std::tuple(prefers_rows && is_call, code.address, is_call);
  });

  LineSites result{.file_is_known = true, .line = found, .is_within_function = found == asked};
  std::set<std::pair<const Function*, const ElfSymbol*>> served;
  for (const LineCode& code : all) {
    CodeSite site{.address = code.address,
                  .symbol = module.symbol_at(code.address),
                  .source = {code.file, found}};
    const Function* callee = code.call != nullptr ? scopes.inlined_copy(*code.call) : nullptr;
    site.function = callee != nullptr
                        ? callee->caller
                        : owner_of_line(module.innermost_function_at(code.address), site.source);
    if (!served.emplace(site.function, site.function ? nullptr : site.symbol).second) continue;
    if (site.function != nullptr && site.function->declared.file == code.file) {
      result.is_within_function |= site.function->declared.line <= asked;
    }
    result.sites.push_back(past_prologue(module, site));
  }
  std::ranges::sort(result.sites, {}, &CodeSite::address);
  const auto repeats = std::ranges::unique(result.sites, {}, &CodeSite::address);
  result.sites.erase(repeats.begin(), repeats.end());
  return result;
}

/// The size of `push %rbp; mov %rsp,%rbp`, with any `endbr64` before it, if the code begins so.
uint64_t frame_setup_size(ByteView code) {
  for (const std::string_view setup : {"\x55\x48\x89\xe5", "\xf3\x0f\x1e\xfa\x55\x48\x89\xe5"}) {
    if (as_text(code).starts_with(setup)) return setup.size();
  }
  return 0;
}

/// A kernel whose arguments are preloaded starts past code that loads them for older firmware.
uint64_t first_executed(const Module& module, uint64_t entry) {
  constexpr size_t kPreloadField = 58, kFallbackSize = 256;
  constexpr std::byte kPreloadLength{0x7f};
  const Kernel* kernel = module.kernel_at(entry);
  const ByteView descriptor = kernel != nullptr ? module.bytes_at(kernel->descriptor) : ByteView();
  const bool preloads = descriptor.size() > kPreloadField &&
                        (descriptor[kPreloadField] & kPreloadLength) != std::byte{};
  return entry + (preloads ? kFallbackSize : 0);
}

uint64_t find_prologue_end(const Module& module, uint64_t entry) {
  const Function* function = module.function_at(entry);
  if (function == nullptr || function->unit->language() == "asm") {
    return entry + (module.architecture() == Architecture::X86
                        ? frame_setup_size(module.bytes_at(entry))
                        : 0);
  }
  AddressRange code{entry, entry};
  for (const AddressRange range : function->body->ranges) {
    if (range.contains(entry)) code.end = range.end;
  }
  const LineTable& lines = function->unit->lines();
  if (const auto marked = lines.marked_prologue_end(code)) return *marked;
  // GCC marks nothing, but when it optimises, its locations hold from the first instruction.
  return function->is_optimized ? entry : lines.second_statement(code).value_or(entry);
}

}  // namespace

bool CodeSite::is_launch_stub() const {
  return (function != nullptr && function->is_launch_stub) ||
         (symbol != nullptr && symbol->is_launch_stub());
}

std::optional<LineEntry> Module::line_at(uint64_t address) const {
  const Unit* unit = parts_->debug().units.at_address(address);
  const auto match = unit != nullptr ? unit->lines().at(address) : std::nullopt;
  const SourceFile* file = match ? unit->file(match->row->file) : nullptr;
  if (file == nullptr) return std::nullopt;
  // In GPU code the head of a loop begins with a gap, after which an old clang marks no statement.
  const auto resumes_line = [&] {
    constexpr unsigned kFirstToMarkIt = 17;
    if (!match->row->follows_gap || architecture() == Architecture::X86 ||
        unit->llvm_versions().first >= kFirstToMarkIt)
      return false;
    const Function* const function = function_at(address);
    return function != nullptr && !function->is_optimized;
  };
  return LineEntry{.source = {file, match->row->line},
                   .range = match->range,
                   .is_statement = match->row->address == address &&
                                   (match->row->is_statement || resumes_line()),
                   .is_borrowed = unit->lines().has_no_line(address)};
}

std::optional<UnitInfo> Module::unit_at(uint64_t address) const {
  const Unit* unit = parts_->debug().units.at_address(address);
  if (unit == nullptr) return std::nullopt;
  return UnitInfo{.file = unit->main_file(),
                  .producer = std::string(unit->producer()),
                  .language = std::string(unit->language()),
                  .dwarf_version = unit->root().version()};
}

LineSites Module::find_line(std::string_view file, unsigned line) const {
  LineSearch search{.wanted = std::max(line, 1U)};
  bool file_is_known = false;
  for (const Unit& unit : parts_->debug().units.all()) file_is_known |= search.search(unit, file);
  if (search.code.empty() && search.fragments.empty()) return {.file_is_known = file_is_known};

  ScopeReader& scopes = parts_->debug().scopes;
  LineSites result = choose_sites(*this, scopes, search.code, line, search.best);
  // GCC marks no statements in optimised templates. Any code of the line beats another function.
  if (result.is_within_function || search.fragments.empty()) return result;
  return choose_sites(*this, scopes, search.fragments, line, search.wanted);
}

std::vector<const SourceFile*> Module::find_source_files(std::string_view file) const {
  std::vector<const SourceFile*> found;
  std::set<const SourceFile*> seen{nullptr};
  for (const Unit& unit : parts_->debug().units.all()) {
    for (const SourceFile* candidate : unit.files()) {
      if (seen.insert(candidate).second && file_matches(*candidate, file))
        found.push_back(candidate);
    }
  }
  return found;
}

const Scope* Module::scope_at(uint64_t address) const {
  return parts_->debug().scopes.scope_at(address);
}

const Function* Module::innermost_function_at(uint64_t address) const {
  const Scope* const scope = scope_at(address);
  return scope != nullptr ? scope->function : nullptr;
}

const Function* Module::function_at(uint64_t address) const {
  return parts_->debug().scopes.function_at(address);
}

uint64_t Module::skip_prologue(uint64_t entry) const {
  const auto known = parts_->prologue_ends.find(entry);
  if (known != parts_->prologue_ends.end()) return known->second;
  return parts_->prologue_ends[entry] = find_prologue_end(*this, first_executed(*this, entry));
}

std::vector<FunctionMatch> Module::find_functions(std::string_view name) const {
  const FunctionPattern pattern(name);
  std::vector<FunctionMatch> matches;
  for (const ElfSymbol& symbol : symbols()) {
    if (!symbol.is_code() || symbol.kind == ElfSymbol::Kind::PltStub) continue;
    if (!matches.empty() && matches.back().entry == symbol.address) continue;
    if (!pattern.matches_symbol(symbol.linkage_name)) continue;
    const uint64_t entry = symbol.address;
    matches.push_back({entry, site_in(*this, function_at(entry), skip_prologue(entry))});
    matches.back().after_prologue.symbol = &symbol;
  }
  // Finding inlined copies means reading all the DWARF. Nothing calls main, so it has none.
  if (name == "main") return matches;

  for (const Unit::InlinedCall* call : parts_->debug().index.inlined_calls(pattern.stem())) {
    const Function* copy = parts_->debug().scopes.inlined_copy(*call);
    if (copy == nullptr) continue;
    if (name.starts_with("_Z") ? copy->linkage_name != name
                               : !pattern.matches_signature(copy->signature)) {
      continue;
    }
    // GCC splits a function by inlining its head, or its body into a clone of itself.
    if (std::ranges::count(matches, copy->entry, &FunctionMatch::entry) != 0) continue;
    matches.push_back({copy->entry, site_in(*this, copy, copy->entry)});
  }
  std::ranges::sort(matches, {}, &FunctionMatch::entry);
  return matches;
}

}  // namespace wavestep::symbols
