#include "ui/dap/client.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "support/error.h"
#include "support/uri.h"
#include "values/utf8.h"

namespace wavestep::dap {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFileScheme = "file://";

bool is_utf8(std::string_view text) {
  while (!text.empty() && values::take_utf8(text)) {
  }
  return text.empty();
}

}  // namespace

Client::Client(const Arguments& initialize)
    : shows_types_(initialize.flag("supportsVariableType")),
      takes_invalidations_(initialize.flag("supportsInvalidatedEvent")),
      uses_uris_(initialize.text("pathFormat", "path") == "uri"),
      first_line_(initialize.flag("linesStartAt1", true) ? 1 : 0),
      first_column_(initialize.flag("columnsStartAt1", true) ? 1 : 0) {}

Json Client::describe(cli::Shell& shell, const symbols::SourceFile* file) {
  const cli::SourceViewer::Text* text = file != nullptr ? shell.sources().text_of(*file) : nullptr;
  if (text == nullptr) return nullptr;
  const auto spelling = spellings_.find(file->path);
  const std::string path = spelling != spellings_.end()
                               ? spelling->second
                               : fs::absolute(text->path).lexically_normal().string();

  Json source = {{"name", fs::path(path).filename().string()}};
  if (uses_uris_) {
    source["path"] = std::string(kFileScheme) + percent_encode(path);
  } else if (is_utf8(path)) {
    source["path"] = path;
  } else {
    if (std::ranges::count(referenced_, path) == 0) referenced_.push_back(path);
    source["sourceReference"] = std::ranges::find(referenced_, path) - referenced_.begin() + 1;
  }
  return source;
}

std::string Client::path_of(const Arguments& source) const {
  if (const int reference = source.natural("sourceReference", 0); reference != 0) {
    if (std::cmp_greater(reference, referenced_.size())) fail("There is no source {}.", reference);
    return referenced_[reference - 1];
  }
  const std::string path = source.text("path");
  return uses_uris_ && path.starts_with(kFileScheme)
             ? percent_decode(std::string_view(path).substr(kFileScheme.size()))
             : path;
}

std::string Client::recorded_path(cli::Shell& shell, const std::string& path) {
  const std::string name = fs::path(path).filename();
  for (const engine::ImagePtr& image : shell.debugger().program().images()) {
    for (const symbols::SourceFile* file : image->module->find_source_files(name)) {
      const cli::SourceViewer::Text* text = shell.sources().text_of(*file);
      std::error_code missing;
      if (text == nullptr || !fs::equivalent(text->path, path, missing)) continue;
      spellings_[file->path] = fs::absolute(path);
      return file->path;
    }
  }
  // Of a library that is still to be loaded, perhaps.
  for (const auto& [from, to] : shell.sources().substitutions()) {
    if (path.starts_with(to + '/')) return from + path.substr(to.size());
  }
  return path;
}

}  // namespace wavestep::dap
