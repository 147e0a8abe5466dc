#include "target/core/core_pair.h"

#include <algorithm>
#include <filesystem>

#include "support/error.h"
#include "target/core/core.h"
#include "target/core_state.h"

namespace wavestep::target::core {
namespace {

namespace fs = std::filesystem;

/// The first of these files that is a core of the wanted half. Null if none is.
std::shared_ptr<const CoreFile> first_of(std::initializer_list<fs::path> paths, bool is_gpu_only) {
  for (const fs::path& path : paths) {
    if (!is_core_file(path)) continue;
    auto file = std::make_shared<const CoreFile>(path);
    if (file->is_gpu_only() == is_gpu_only) return file;
  }
  return nullptr;
}

// ROCm 6 writes gpucore.PID to the process's directory. Later runtimes follow Linux's pattern for
// names and add ".gpu", but not the ".PID" that Linux may add to the pattern.

std::shared_ptr<const CoreFile> host_core_beside(const fs::path& gpu_core) {
  fs::path plain = gpu_core;
  if (plain.extension() == ".gpu") plain.replace_extension();
  const fs::path core = gpu_core.parent_path() / "core";
  auto file = first_of({plain, fs::path(core).replace_extension(plain.extension()), core}, false);
  if (file) return file;
  fail("{} has only the GPU's memory. Name the core that Linux wrote for the same process too.",
       gpu_core.string());
}

std::shared_ptr<const CoreFile> gpu_core_beside(const fs::path& host_core, pid_t process) {
  const std::string name = strfmt("gpucore.{}", process), later_name = name + ".gpu";
  const fs::path folder = host_core.parent_path();
  fs::path pattern = host_core;
  if (pattern.extension() == strfmt(".{}", process)) pattern.replace_extension();
  return first_of({folder / name, folder / later_name, host_core.string() + ".gpu",
                   pattern.string() + ".gpu", name, later_name},
                  true);
}

/// Process ids come round again, and the runtime never replaces an old file. But no two processes
/// are likely to have the runtime's r_debug, a variable in a library, at the same address.
void check_same_process(const CorePair& pair) {
  const std::optional<ByteView> note = pair.gpu->find_note(kGpuStateNote);
  if (!note) {
    fail("{}", pair.gpu->damage().value_or(
                   strfmt("The core file {} is corrupt: it has no GPU state.", pair.gpu->path())));
  }
  uint64_t r_debug = 0;
  try {
    r_debug = decode_core_state(*note).runtime.r_debug;
  } catch (const Error& error) {
    fail("The GPU state in {} is corrupt or unknown: {}.", pair.gpu->path(), error.what());
  }
  const auto holds_it = [&](const CoreFile::Segment& segment) {
    return segment.range.contains(r_debug);
  };
  if (std::ranges::none_of(pair.host->segments(), holds_it)) {
    fail("{} is from another process than {}.", pair.gpu->path(), pair.host->path());
  }
}

}  // namespace

CorePair open_pair(const std::vector<std::string>& paths, std::vector<std::string>& warnings) {
  CorePair pair;
  for (const std::string& path : paths) {
    auto file = std::make_shared<const CoreFile>(path);
    auto& half = file->is_gpu_only() ? pair.gpu : pair.host;
    if (half) fail("Of two core files, one must be the host's and one the runtime's gpucore.PID.");
    half = std::move(file);
  }
  if (!pair.host) pair.host = host_core_beside(pair.gpu->path());

  pair.notes = read_host_notes(pair.host->notes());
  std::optional<std::string> damage = pair.host->damage();
  if (!damage && (pair.notes.is_damaged || pair.notes.threads.empty())) {
    damage = strfmt("The core file {} is corrupt: its notes are garbled.", pair.host->path());
  }
  if (pair.notes.threads.empty()) fail("{} None of its threads is left.", *damage);
  if (damage) warnings.push_back(*damage + " What is left of it can be read.");

  try {
    if (!pair.gpu && !pair.host->find_note(kGpuStateNote)) {
      pair.gpu = gpu_core_beside(pair.host->path(), pair.notes.process);
    }
    if (pair.gpu) check_same_process(pair);
  } catch (const Error& error) {
    warnings.push_back(strfmt("{} Only the host can be shown.", error.what()));
    pair.gpu = nullptr;
  }
  if (pair.gpu && pair.gpu->damage()) warnings.push_back(*pair.gpu->damage());
  return pair;
}

}  // namespace wavestep::target::core
