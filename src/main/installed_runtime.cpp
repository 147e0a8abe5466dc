#include "main/installed_runtime.h"

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <ranges>

#include "main/loaded_runtime.h"
#include "support/format.h"
#include "support/text.h"

namespace wavestep {
namespace {

namespace fs = std::filesystem;

/// The path of each library that a file needs, by its name. Empty for one that is not found.
std::map<std::string, std::string> libraries_of(const std::string& path) {
  const std::string command =
      strfmt("LD_TRACE_LOADED_OBJECTS=1 /lib64/ld-linux-x86-64.so.2 {} 2>/dev/null",
             shell_quote(fs::absolute(path).string()));
  // NOLINTNEXTLINE(bugprone-command-processor): the path is quoted.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "re"), pclose);
  std::map<std::string, std::string> libraries;
  for (std::array<char, size_t{2} * PATH_MAX> line{};
       output && std::fgets(line.data(), line.size(), output.get()) != nullptr;) {
    // "NAME => PATH (ADDRESS)", or "NAME => not found".
    std::string_view rest = line.data();
    const std::string name(take_word(rest));
    if (take_word(rest) != "=>") continue;
    libraries[name] = rest == "not found" ? "" : rest.substr(0, rest.rfind(" ("));
  }
  return libraries;
}

std::vector<fs::path> usual_folders() {
  std::vector<fs::path> folders;
  if (const char* const list = std::getenv("LD_LIBRARY_PATH")) {
    for (const auto folder : std::views::split(std::string_view(list), ':')) {
      folders.emplace_back(std::string(folder.begin(), folder.end()));
    }
  }
  if (const char* const rocm = std::getenv("ROCM_PATH")) folders.push_back(fs::path(rocm) / "lib");
  folders.insert(folders.end(),
                 {"/opt/rocm/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"});
  return folders;
}

std::string find_library(std::string_view stem, const std::map<std::string, std::string>& needed) {
  std::error_code missing;
  for (const auto& [name, path] : needed) {
    if (name.starts_with(stem)) return fs::canonical(path, missing);
  }
  for (const fs::path& folder : usual_folders()) {
    for (const fs::directory_entry& file : fs::directory_iterator(folder, missing)) {
      if (file.path().filename().string().starts_with(stem) && file.exists(missing)) {
        return fs::canonical(file, missing);
      }
    }
  }
  return "";
}

}  // namespace

InstalledRuntime find_runtime(const std::optional<std::string>& program) {
  // The linker would simply run a static program.
  const std::shared_ptr<symbols::Module> file = program ? open_if_possible(*program) : nullptr;
  const bool is_dynamic = file && !file->interpreter().empty();
  const auto needed = is_dynamic ? libraries_of(*program) : std::map<std::string, std::string>();
  InstalledRuntime runtime{find_library(kHipLibrary, needed), find_library(kRocrLibrary, needed)};
  for (const auto& [name, path] : needed) {
    if (path.empty()) runtime.missing.push_back(name);
  }
  return runtime;
}

}  // namespace wavestep
