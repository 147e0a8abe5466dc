#include "ui/cli/render/source_viewer.h"

#include <filesystem>
#include <fstream>

#include "support/error.h"
#include "ui/cli/render/highlighting.h"
#include "ui/cli/terminal/console.h"
#include "ui/cli/terminal/style.h"

namespace wavestep::cli {

namespace fs = std::filesystem;

std::vector<std::string>& SourceViewer::directories() {
  forget();
  return directories_;
}

std::vector<std::pair<std::string, std::string>>& SourceViewer::substitutions() {
  forget();
  return substitutions_;
}

std::vector<std::string> SourceViewer::candidates(const symbols::SourceFile& file) const {
  std::string recorded = file.path;
  for (const auto& [from, to] : substitutions_) {
    if (recorded.starts_with(from + '/')) {
      recorded.replace(0, from.size(), to);
      break;
    }
  }
  // Only the directories that the user gave come before the path that the compiler recorded.
  const fs::path name = fs::path(file.name).relative_path();
  std::vector<std::string> paths;
  paths.reserve(2 * directories_.size() + 2);
  for (const std::string& directory : directories_) paths.push_back(directory / name);
  paths.push_back(recorded);
  paths.push_back(name);
  for (const std::string& directory : directories_) paths.push_back(directory / name.filename());
  return paths;
}

std::optional<std::string> SourceViewer::path_of(const symbols::SourceFile& file) const {
  for (const std::string& path : candidates(file)) {
    std::error_code missing;
    if (fs::is_regular_file(path, missing)) return fs::absolute(path, missing).lexically_normal();
  }
  return std::nullopt;
}

const SourceViewer::Text* SourceViewer::text_of(const symbols::SourceFile& file) {
  if (const auto known = texts_.find(file.path); known != texts_.end()) return &known->second;
  const std::optional<std::string> path = path_of(file);
  if (!path) return nullptr;
  Text& text = texts_[file.path] = {.path = *path};
  std::ifstream stream(*path);
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    text.lines.push_back(printable(line));
  }
  return &text;
}

void SourceViewer::print(const Text& text, unsigned line) {
  if (uses_colour() && !highlighted_.contains(&text)) highlighted_[&text] = highlight(text.lines);
  say("{}\t{}", line, (uses_colour() ? highlighted_[&text] : text.lines)[line - 1]);
}

void SourceViewer::show_line(const symbols::SourceLine& source) {
  current_ = source;
  listed_from_.reset();
  const Text* text = text_of(*source.file);
  if (text == nullptr) {
    say("{}\t{}: No such file or directory.", source.line, printable(source.file->name));
  } else if (source.line - 1 < text->lines.size()) {
    print(*text, source.line);
  } else {
    say("Line number {} out of range; \"{}\" has {} lines.", source.line,
        printable(source.file->name), text->lines.size());
  }
}

void SourceViewer::list(const symbols::SourceFile& file, unsigned first, unsigned last) {
  const Text* text = text_of(file);
  if (text == nullptr) fail("{}\t{}: No such file or directory.", first, printable(file.name));
  first = std::max(first, 1U);
  if (first > text->lines.size()) {
    fail("Line number {} out of range; \"{}\" has {} lines.", first, printable(file.name),
         text->lines.size());
  }
  last = std::min<size_t>(last, text->lines.size());
  for (unsigned line = first; line <= last; ++line) print(*text, line);
  current_ = {&file, last};
  listed_from_ = first;
}

}  // namespace wavestep::cli
