#include "main/loaded_runtime.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "support/error.h"
#include "support/host_mappings.h"
#include "support/target_id.h"
#include "support/text.h"

namespace wavestep {
namespace {

/// Removes ".NUMBER" from the start of `text`.
std::optional<unsigned> take_version_part(std::string_view& text) {
  if (!text.starts_with('.')) return std::nullopt;
  const std::string_view part = text.substr(1, text.find('.', 1) - 1);
  text.remove_prefix(1 + part.size());
  return parse_decimal<unsigned>(part);
}

unsigned code_object_version(ByteView image) {
  constexpr unsigned kVersionOfAbiZero = 2;
  return image.size() > EI_ABIVERSION
             ? std::to_integer<unsigned>(image[EI_ABIVERSION]) + kVersionOfAbiZero
             : 0;
}

}  // namespace

std::vector<std::string> code_files_of(pid_t process) {
  std::error_code error;
  std::vector<std::string> files{
      std::filesystem::read_symlink(strfmt("/proc/{}/exe", process), error)};
  if (error) return {};
  for (const HostMapping& mapping : host_mappings(process)) {
    const bool is_code =
        mapping.is_executable && !mapping.is_writable && mapping.name.starts_with('/');
    if (is_code && std::ranges::count(files, mapping.name) == 0) files.push_back(mapping.name);
  }
  return files;
}

std::shared_ptr<symbols::Module> open_if_possible(const std::string& path) {
  try {
    return symbols::Module::open(path);
  } catch (const Error&) {
    return nullptr;
  }
}

LoadedRuntime::LoadedRuntime(const std::vector<std::string>& files) {
  for (const std::string& path : files) {
    std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    if (name.starts_with(kRocrLibrary)) libraries_.push_back(path);
    if (!name.starts_with(kHipLibrary)) continue;
    libraries_.push_back(path);
    name.remove_prefix(kHipLibrary.size());
    const std::optional<unsigned> major = take_version_part(name), minor = take_version_part(name);
    if (major && minor) version_ = {*major, *minor};
  }
}

// Each library has a table of the targets that it knows, which says more than its version.
bool LoadedRuntime::knows(std::string_view processor) const {
  return std::ranges::all_of(libraries_, [&](const std::string& path) {
    const std::shared_ptr<symbols::Module> library = open_if_possible(path);
    const std::optional<AddressRange> constants =
        library ? library->section_range(".rodata") : std::nullopt;
    if (!constants) return true;
    const ByteView bytes = library->bytes_at(constants->begin);
    return memmem(bytes.data(), bytes.size(), processor.data(), processor.size()) != nullptr;
  });
}

std::optional<std::string> LoadedRuntime::lack_for(const std::string& gpu,
                                                   const symbols::EmbeddedCodeObject* code) const {
  const std::string runtime =
      version_ ? strfmt("HIP {}.{}", version_->first, version_->second) : "its ROCm runtime";
  const std::string processor = processor_of(gpu);
  if (!knows(processor)) {
    return strfmt("{} is too old for {}; use a newer runtime, or gfx90a.", runtime, processor);
  }
  if (code == nullptr) return std::nullopt;
  if (code->processor != processor && !knows(code->processor)) {
    return strfmt("{} is too old for {}; rebuild with --offload-arch={}.", runtime, code->processor,
                  processor);
  }
  if (code->is_compressed && is_older_than({6, 2})) {
    return strfmt("{} is too old for compressed bundles; rebuild without --offload-compress.",
                  runtime);
  }
  const unsigned format = code_object_version(code->image);
  if ((format >= 5 && is_older_than({5, 3})) || (format >= 6 && is_older_than({6, 2}))) {
    return strfmt("{} is too old for code object version {}; rebuild with -mcode-object-version=4.",
                  runtime, format);
  }
  return std::nullopt;
}

}  // namespace wavestep
