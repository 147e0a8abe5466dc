#include "symbols/units.h"

#include <charconv>
#include <filesystem>

#include "support/error.h"
#include "symbols/names.h"

namespace wavestep::symbols {
namespace {

std::string joined(std::string_view directory, std::string_view name) {
  if (directory.empty() || name.starts_with('/')) return std::string(name);
  return strfmt("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

std::string normalised(std::string path) {
  if (path.find("./") == std::string::npos && path.find("//") == std::string::npos) return path;
  return std::filesystem::path(path).lexically_normal();
}

bool ends_with_components(std::string_view path, std::string_view tail) {
  if (!path.ends_with(tail)) return false;
  return path.size() == tail.size() ||
         (!tail.starts_with('/') && path[path.size() - tail.size() - 1] == '/');
}

}  // namespace

bool is_record(Tag tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool is_named_type(Tag tag) {
  return is_record(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef ||
         tag == DW_TAG_base_type;
}

bool file_matches(const SourceFile& file, std::string_view wanted) {
  return wanted.empty() || ends_with_components(file.name, wanted) ||
         ends_with_components(file.path, normalised(std::string(wanted)));
}

std::string_view Unit::language() const {
  switch (root_.number(DW_AT_language).value_or(0)) {
    case 0x01:
    case 0x02:
    case 0x0c:
    case 0x1d:
    case 0x2c: return "c";
    case 0x04:
    case 0x19:
    case 0x1a:
    case 0x21:
    case 0x2a:
    case 0x2b: return "c++";
    case 0x30:
    case 0x8100: return "hip";
    case 0x8001: return "asm";
    default: return "unknown";
  }
}

SourceFile* Unit::intern(std::string name) const {
  const std::string_view directory = root_.text(DW_AT_comp_dir);
  const auto [entry, is_new] = source_files_.try_emplace(normalised(joined(directory, name)));
  if (is_new) entry->second = {std::move(name), entry->first, std::string(directory)};
  return &entry->second;
}

const SourceFile* Unit::main_file() const {
  const std::string_view name = root_.text(DW_AT_name);
  return name.empty() ? nullptr : intern(std::string(name));
}

const std::vector<const SourceFile*>& Unit::files() const {
  return files_.get([&] {
    main_file();  // First, so that it goes by the unit's name for it and not the line table's.
    std::vector<const SourceFile*> files;
    for (const LineFile& file : root_.line_files()) {
      const bool is_here = !file.directory.starts_with('/') && file.is_in_compilation_directory;
      SourceFile* source =
          file.name.empty() ? nullptr : intern(joined(is_here ? "" : file.directory, file.name));
      if (source != nullptr && file.md5) source->md5 = file.md5;
      files.push_back(source);
    }
    return files;
  });
}

std::pair<unsigned, unsigned> Unit::llvm_versions() const {
  constexpr std::string_view kIntroduction = "clang version ";
  const std::string_view producer = this->producer();
  const size_t at = producer.find(kIntroduction);
  unsigned version = 0;
  if (at == std::string_view::npos) return {};
  std::from_chars(producer.data() + at + kIntroduction.size(), producer.data() + producer.size(),
                  version);
  // AMD's compilers are cut from LLVM before the release whose number they bear.
  const bool is_early =
      producer.starts_with("AMD") || producer.find("git") != std::string_view::npos;
  return {is_early && version > 0 ? version - 1 : version, version};
}

const SourceFile* Unit::file(uint64_t number) const {
  return number < files().size() ? files()[number] : nullptr;
}

const LineTable& Unit::lines() const {
  return lines_.get([&] { return LineTable(root_.line_rows(), file_); });
}

Die Unit::function_at(uint64_t address) const {
  const auto read = [&] {
    std::vector<RangeMap<Die>::Entry> functions;
    root_.scan([&](Die die, unsigned) {
      if (die.tag() != DW_TAG_subprogram) return;
      for (const AddressRange range : die.ranges()) {
        if (file_.is_code(range.begin)) functions.push_back({range, die, die.id()});
      }
    });
    return RangeMap<Die>(std::move(functions));
  };
  return functions_.get(read).find(address);
}

const std::vector<Unit::InlinedCall>& Unit::inlined_calls() const {
  return inlined_calls_.get([&] {
    std::vector<InlinedCall> calls;
    if (!root_.unit_uses(DW_TAG_inlined_subroutine)) return calls;
    root_.scan([&](Die die, unsigned) {
      if (die.tag() != DW_TAG_inlined_subroutine) return;
      const std::optional<uint64_t> entry = die.entry_address();
      if (!entry || !file_.is_code(*entry)) return;
      calls.push_back({.id = die.id(),
                       .entry = *entry,
                       .file = static_cast<uint32_t>(die.number(DW_AT_call_file).value_or(0)),
                       .line = static_cast<uint32_t>(die.number(DW_AT_call_line).value_or(0))});
    });
    return calls;
  });
}

Units::Units(const ElfFile& file) : file_(file), reader_(file) {
  for (const Die root : reader_.roots()) units_.emplace_back(root, file, source_files_);
}

const Unit* Units::at_address(uint64_t address) const {
  const auto read = [&] {
    std::vector<RangeMap<const Unit*>::Entry> entries;
    for (const Unit& unit : units_) {
      for (const AddressRange range : unit.root().ranges()) {
        if (file_.is_code(range.begin)) entries.push_back({range, &unit, unit.root().id()});
      }
    }
    return RangeMap<const Unit*>(std::move(entries));
  };
  return by_address_.get(read).find(address);
}

const Unit& Units::of(Die die) const {
  const auto next = std::ranges::upper_bound(units_, die.id(), {},
                                             [](const Unit& unit) { return unit.root().id(); });
  invariant(next != units_.begin(), "an entry lies in a unit");
  return *std::prev(next);
}

SourceLine Units::declaration_of(Die die) const {
  const Die holder = die.holder_of(DW_AT_decl_file);
  const uint64_t line = die.holder_of(DW_AT_decl_line).number(DW_AT_decl_line).value_or(0);
  if (line == 0) return {};
  // Clang leaves the file out where it is the unit's own, number 0.
  return {of(holder ? holder : die).file(holder.number(DW_AT_decl_file).value_or(0)),
          static_cast<unsigned>(line)};
}

std::string Units::enclosing_name(Die die) {
  constexpr int kMaxNesting = 64;
  std::string name;
  for (int level = 0; level < kMaxNesting; ++level) {
    die = die.declaration().parent();
    if (die.tag() != DW_TAG_namespace && !is_record(die.tag())) break;
    std::string_view part =
        (die.has(DW_AT_signature) ? die.reference(DW_AT_signature) : die).name();
    if (part.empty() && die.tag() == DW_TAG_namespace) part = kAnonymousNamespace;
    if (!part.empty()) name = name.empty() ? std::string(part) : strfmt("{}::{}", part, name);
  }
  return tidy_type_name(name);
}

std::string Units::qualified_name(Die die) {
  const bool is_anonymous = die.name().empty();
  if (is_anonymous && die.tag() != DW_TAG_namespace) return {};
  const std::string name = tidy_type_name(is_anonymous ? kAnonymousNamespace : die.name());
  const std::string scope = enclosing_name(die);
  return scope.empty() ? name : scope + "::" + name;
}

}  // namespace wavestep::symbols
