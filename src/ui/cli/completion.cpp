#include "ui/cli/completion.h"

#include <algorithm>
#include <filesystem>

#include "engine/inspect/variables.h"
#include "support/text.h"

namespace wavestep::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:";

void add_names(Shell& shell, symbols::NameKind kind, std::string_view prefix, Words& words) {
  const auto is_wanted = [&](std::string_view name) { return name.starts_with(prefix); };
  for (const engine::ImagePtr& image : shell.debugger().program().images()) {
    if (image->is_system_library() || image->belongs_to_runtime()) continue;
    std::ranges::move(image->module->list_names(kind, is_wanted), std::back_inserter(words));
    if (kind != symbols::NameKind::Function) continue;
    for (const symbols::Kernel& kernel : image->module->kernels()) {
      words.push_back(symbols::demangle_without_parameters(kernel.linkage_name));
    }
  }
}

void add_members(const symbols::Type* type, Words& words, unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 16;
  type = type->stripped();
  if (depth > kMaxDepth) return;
  if (type->kind == symbols::TypeKind::Pointer || type->is_reference()) {
    return add_members(type->target, words, depth + 1);
  }
  for (const symbols::BaseClass& base : type->body().bases)
    add_members(base.type, words, depth + 1);
  for (const symbols::Member& member : type->body().members) {
    if (member.name.empty()) add_members(member.type, words, depth + 1);
    if (!member.name.empty() && !member.is_artificial) words.push_back(member.name);
  }
}

Completion complete_expression(Shell& shell, std::string_view line) {
  Completion result{.start = line.find_last_not_of(kNameLetters) + 1};
  const engine::View view = shell.debugger().view();
  std::string_view before = line.substr(0, result.start);
  if (before.ends_with('.') || before.ends_with("->")) {
    before.remove_suffix(before.ends_with('.') ? 1 : 2);
    const std::string_view object = before.substr(before.find_last_of(" (,=+*&") + 1);
    add_members(values::Expression::parse(object, view.context()).type(view.context()),
                result.words);
    return result;
  }

  if (view.has_frame()) {
    for (const auto& variables :
         {engine::parameters_of(view.frame()), engine::locals_of(view.frame())}) {
      for (const symbols::Variable* variable : variables) result.words.push_back(variable->name);
    }
    if (shell.debugger().focus().thread().is_wave()) {
      result.words.insert(result.words.end(),
                          {"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"});
    }
  }
  add_names(shell, symbols::NameKind::Variable, line.substr(result.start), result.words);
  add_names(shell, symbols::NameKind::Function, line.substr(result.start), result.words);
  return result;
}

Completion complete_location(Shell& shell, std::string_view line) {
  Completion result{.start = line.rfind(' ') + 1};
  add_names(shell, symbols::NameKind::Function, line.substr(result.start), result.words);
  for (const engine::ImagePtr& image : shell.debugger().program().images()) {
    if (image->is_system_library()) continue;
    for (const symbols::SourceFile* file : image->module->find_source_files("")) {
      result.words.push_back(fs::path(file->path).filename().string() + ':');
    }
  }
  return result;
}

Completion complete_file(std::string_view line, size_t start) {
  Completion result{.start = start};
  const std::string_view typed = line.substr(start);
  const std::string folder(typed.substr(0, typed.rfind('/') + 1));
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    result.words.push_back(folder + entry.path().filename().string() +
                           (entry.is_directory(unreadable) ? "/" : ""));
  }
  return result;
}

Completion candidates(Shell& shell, std::string_view line) {
  const size_t start = line.rfind(' ') + 1;
  const std::string_view before = trim(line.substr(0, start));
  const CommandTable::Match match =
      before.empty() ? CommandTable::Match{} : shell.commands().find(before);

  Completion result{.start = start};
  if (match.arguments.empty()) {
    for (const Command* command :
         shell.commands().children(match.command != nullptr ? match.command->name : "")) {
      result.words.emplace_back(last_word(command->name));
    }
  }
  if (match.command == nullptr) return result;
  if (!result.words.empty() && match.command->completes != Completes::Expression) return result;

  const size_t arguments = match.arguments.empty() ? start : match.arguments.data() - line.data();
  switch (match.command->completes) {
    case Completes::Expression: {
      Completion names = complete_expression(shell, line);
      if (names.start == start) std::ranges::move(result.words, std::back_inserter(names.words));
      return names;
    }
    case Completes::Location:
      return line.find(" if ") != std::string_view::npos ? complete_expression(shell, line)
                                                         : complete_location(shell, line);
    case Completes::File: return complete_file(line, arguments);
    case Completes::Command:
      result = candidates(shell, line.substr(arguments));
      result.start += arguments;
      return result;
    default: return result;
  }
}

}  // namespace

Completion complete(Shell& shell, std::string_view line) {
  constexpr size_t kLongestLine = 4096;
  if (line.size() > kLongestLine) return {};
  try {
    Completion result = candidates(shell, line);
    const std::string_view typed = line.substr(result.start);
    std::erase_if(result.words, [&](const std::string& word) {
      return !word.starts_with(typed) || word.starts_with("__device_stub__");
    });
    std::ranges::sort(result.words);
    result.words.erase(std::ranges::unique(result.words).begin(), result.words.end());
    return result;
  } catch (const Error&) {
    return {};  // The line is half typed, so there is nothing to complain of yet.
  }
}

}  // namespace wavestep::cli
