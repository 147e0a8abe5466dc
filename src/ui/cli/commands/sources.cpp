#include <unistd.h>

#include <filesystem>

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/table.h"

namespace wavestep::cli {
namespace {

using engine::Image;
using symbols::SourceLine;

/// Unlike a breakpoint, a listing can be of a line that has no code.
SourceLine line_argument(Shell& shell, std::string_view text) {
  const engine::LocationSpec spec = location_argument(shell, text);
  if (const auto* line = std::get_if<engine::LineSpec>(&spec)) {
    for (const engine::ImagePtr& image : shell.debugger().program().images()) {
      const auto files = image->module->find_source_files(line->file);
      if (!files.empty()) return {files.front(), line->line};
    }
  }
  const bool is_function = std::holds_alternative<engine::FunctionSpec>(spec);
  for (const engine::CodeLocation& location : resolve_location(shell, text)) {
    const symbols::Function* function = location.site.function;
    if (is_function && function != nullptr && function->declared.file != nullptr)
      return function->declared;
    if (location.site.source.file != nullptr) return location.site.source;
  }
  fail("No line number known for {}.", text);
}

/// The first comma that is not inside a function's parameters or template arguments.
size_t find_comma(std::string_view text) {
  int nesting = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '<') ++nesting;
    if (text[at] == ')' || text[at] == '>') --nesting;
    if (text[at] == ',' && nesting == 0) return at;
  }
  return std::string_view::npos;
}

void list(Shell& shell, std::string_view arguments) {
  SourceViewer& sources = shell.sources();
  const auto size =
      static_cast<unsigned>(std::min<uint64_t>(shell.settings().list_size, INT32_MAX));
  const auto before = [](unsigned line, unsigned distance) {
    return line > distance ? line - distance : 1;
  };
  const auto list_from = [&](const SourceLine& start) {
    sources.list(*start.file, start.line, start.line + size - 1);
  };
  const auto list_around = [&](const SourceLine& centre) {
    list_from({centre.file, before(centre.line, size / 2)});
  };

  if (arguments.empty() || arguments == "+") {
    const SourceLine current = current_source(shell);
    return sources.listed_from() ? list_from({current.file, current.line + 1})
                                 : list_around(current);
  }
  if (arguments == "-") {
    const SourceLine current = current_source(shell);
    const unsigned end = sources.listed_from().value_or(before(current.line, size / 2));
    if (end == 1) fail("Already at the start of {}.", current.file->name);
    return sources.list(*current.file, before(end, size), end - 1);
  }

  const size_t comma = find_comma(arguments);
  if (comma == std::string_view::npos) return list_around(line_argument(shell, arguments));
  const std::string_view first = trim(arguments.substr(0, comma));
  const std::string_view last = trim(arguments.substr(comma + 1));
  if (first.empty()) {
    const SourceLine end = line_argument(shell, last);
    return sources.list(*end.file, before(end.line, size - 1), end.line);
  }
  const SourceLine start = line_argument(shell, first);
  if (last.empty()) return list_from(start);
  const auto distance = last.starts_with('+') ? parse_decimal<int>(last.substr(1)) : std::nullopt;
  const auto number = distance ? start.line + *distance : parse_decimal<unsigned>(last);
  sources.list(*start.file, start.line, number ? *number : line_argument(shell, last).line);
}

void info_source(Shell& shell, std::string_view /*arguments*/) {
  const symbols::SourceFile* file = shell.sources().current().file;
  if (file == nullptr) return say("No current source file.");
  say("Current source file is {}", printable(file->name));
  if (!file->directory.empty()) say("Compilation directory is {}", printable(file->directory));
  if (const SourceViewer::Text* text = shell.sources().text_of(*file)) {
    say("Located in {}\nContains {} lines.", printable(text->path), text->lines.size());
  }
  const engine::Vantage here = shell.debugger().view().context().vantage();
  if (const auto unit =
          here.image != nullptr ? here.image->module->unit_at(here.pc) : std::nullopt) {
    say("Source language is {}.\nProducer is {}.\nCompiled with DWARF {} debugging format.",
        unit->language, printable(unit->producer), unit->dwarf_version);
  }
}

void info_sources(Shell& shell, std::string_view arguments) {
  const auto matches = regex_argument(arguments);
  for (const engine::ImagePtr& image : shell.debugger().program().images()) {
    if (image->is_system_library()) continue;
    std::vector<std::string> paths;
    for (const symbols::SourceFile* file : image->module->find_source_files("")) {
      if (matches(file->path)) paths.push_back(printable(file->path));
    }
    if (!paths.empty()) say("{}:\n\n{}\n", printable(image->name), join(paths, ", "));
  }
}

void info_shared_libraries(Shell& shell, std::string_view arguments) {
  const auto matches = regex_argument(arguments);
  Table table({{"From", 19}, {"To", 19}, {"Syms Read", 11}, {"Shared Object Library"}});
  bool lacks_debug_info = false;
  for (const engine::ImagePtr& image : shell.debugger().program().images()) {
    if ((image->role != Image::Role::Library && image->role != Image::Role::CodeObject) ||
        !matches(image->name))
      continue;
    const symbols::Module& module = *image->module;
    const AddressRange code = module.section_range(".text").value_or(module.extent()) + image->bias;
    lacks_debug_info |= !module.has_debug_info();
    table.add({strfmt("{:#018x}", code.begin), strfmt("{:#018x}", code.end),
               module.has_debug_info() ? "Yes" : "Yes (*)", printable(image->name)});
  }
  if (table.empty())
    return say("No shared libraries {}.", arguments.empty() ? "loaded at this time" : "matched");
  table.print();
  if (lacks_debug_info) say("(*): Shared library is missing debugging information.");
}

void file(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) fail("Argument required (the program to debug).");
  if (shell.debugger().is_live()) {
    shell.confirm("A program is being debugged already.\nAre you sure you want to change the file?",
                  "File not changed.");
  }
  shell.debugger().open(path_argument(arguments));
  shell.sources().forget();
}

void show_directories(Shell& shell, std::string_view /*arguments*/) {
  std::vector<std::string> all = shell.sources().directories();
  all.insert(all.end(), {"$cdir", "$cwd"});
  say("Source directories searched: {}", join(all, ":"));
}

void directory(Shell& shell, std::string_view arguments) {
  std::vector<std::string>& directories = shell.sources().directories();
  if (arguments.empty()) directories.clear();
  std::error_code missing;
  const bool is_one_path = std::filesystem::is_directory(path_argument(arguments), missing);
  std::string list(arguments);
  std::ranges::replace(list, ':', ' ');
  std::vector<std::string> added =
      is_one_path ? std::vector{std::string(arguments)} : split_words(list);
  for (std::string& path : added) {
    path = std::filesystem::absolute(path_argument(path), missing).lexically_normal();
    if (!std::filesystem::is_directory(path, missing))
      write_error(strfmt("Warning: {}: No such directory.", path));
    std::erase(directories, path);
  }
  directories.insert(directories.begin(), added.begin(), added.end());
  if (shell.is_interactive()) show_directories(shell, {});
}

std::string folder_argument(std::string_view word) {
  std::string path = path_argument(word);
  path.erase(path.find_last_not_of('/') + 1);
  return path;
}

void unset_substitute_path(Shell& shell, std::string_view arguments) {
  std::erase_if(shell.sources().substitutions(), [&](const auto& rule) {
    return arguments.empty() || rule.first == folder_argument(arguments);
  });
}

void set_substitute_path(Shell& shell, std::string_view arguments) {
  const std::vector<std::string> words = split_words(arguments);
  if (words.size() != 2) fail("Expected two paths. Put quotes around one that has spaces.");
  unset_substitute_path(shell, words[0]);
  shell.sources().substitutions().emplace_back(folder_argument(words[0]),
                                               folder_argument(words[1]));
}

void show_substitute_path(Shell& shell, std::string_view /*arguments*/) {
  say("List of all source path substitution rules:");
  for (const auto& [from, to] : shell.sources().substitutions()) say("  `{}' -> `{}'.", from, to);
}

void print_directory(Shell& /*shell*/, std::string_view /*arguments*/) {
  std::error_code removed;
  say("Working directory {}.", std::filesystem::current_path(removed).string());
}

void change_directory(Shell& shell, std::string_view arguments) {
  const std::string path = path_argument(arguments.empty() ? "~/" : arguments);
  if (chdir(path.c_str()) != 0) fail_with_errno(path);
  if (shell.is_interactive()) print_directory(shell, {});
}

}  // namespace

std::vector<Command> source_commands() {
  return {
      {"list",
       list,
       "[LOCATION | FIRST,LAST | -]",
       "Show source lines: around a location, or after or before the last shown.",
       "list scale\nlist 10,30",
       {"l"},
       Completes::Location,
       Command::Repeat::WithoutArguments},
      {"file",
       file,
       "PROGRAM",
       "Choose the program to debug.",
       "file build/saxpy",
       {},
       Completes::File},
      {"info source", info_source, "", "Describe the current source file.", "info source"},
      {"info sources", info_sources, "[REGEXP]", "List the program's source files.",
       "info sources hip$"},
      {"info sharedlibrary",
       info_shared_libraries,
       "[REGEXP]",
       "List the loaded libraries and GPU code objects.",
       "info sharedlibrary amdhip",
       {"dll"}},
      {"directory",
       directory,
       "[FOLDER...]",
       "Look for source files in these folders first, or in none.",
       "directory ../src",
       {"dir"},
       Completes::File},
      {"show directories", show_directories, "", "Show where source files are looked for.",
       "show directories"},
      {"set substitute-path", set_substitute_path, "FROM TO",
       "Look under TO for source files that were compiled under FROM.",
       "set substitute-path /build/app ~/app"},
      {"unset substitute-path", unset_substitute_path, "[FROM]", "Delete one substitution, or all.",
       "unset substitute-path /build/app"},
      {"show substitute-path", show_substitute_path, "", "List the substitutions.",
       "show substitute-path"},
      {"cd",
       change_directory,
       "[FOLDER]",
       "Change the working directory.",
       "cd build",
       {},
       Completes::File},
      {"pwd", print_directory, "", "Show the working directory.", "pwd"},
  };
}

}  // namespace wavestep::cli
