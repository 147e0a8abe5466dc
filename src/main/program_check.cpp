#include "main/program_check.h"

#include <elf.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <set>
#include <vector>

#include "main/loaded_runtime.h"
#include "support/child_process.h"
#include "support/error.h"
#include "support/target_id.h"
#include "support/text.h"
#include "symbols/module.h"
#include "vgpu/driver/gpu_model.h"

namespace wavestep {
namespace {

using symbols::EmbeddedCodeObject;
using symbols::Module;

/// Null for a script, and for a program that is executable and not readable.
std::shared_ptr<Module> open_program(const std::string& path) {
  std::array<char, SELFMAG> start{};
  std::ifstream file(path, std::ios::binary);
  if (!file) return nullptr;
  file.read(start.data(), start.size());
  const std::string_view magic(start.data(), start.size());
  if (magic.starts_with("#!")) return nullptr;
  if (magic != ELFMAG) fail("{}: not in executable format.", path);

  std::shared_ptr<Module> module = Module::open(path);
  if (module->architecture() != symbols::Architecture::X86) {
    fail("{}: a GPU code object, not a program.", path);
  }
  if (module->entry() == 0) fail("{}: a library or an object file, not a program.", path);
  return module;
}

/// What the user asked for, or else every target, the one that most runtimes know first.
std::vector<TargetId> allowed_gpus(const std::optional<std::string>& architecture) {
  std::vector<TargetId> gpus;
  if (architecture) {
    vgpu::GpuModel{*architecture};  // NOLINT(bugprone-unused-raii): it throws for a bad name.
    gpus.push_back(*TargetId::parse(*architecture));
  } else {
    for (const vgpu::Arch& arch : vgpu::supported_archs()) gpus.push_back({std::string(arch.name)});
  }
  return gpus;
}

/// The ways to set the features that `gpu` leaves open, the usual one first.
std::vector<std::string> settings_of(const TargetId& gpu) {
  if (vgpu::find_arch(gpu.processor)->is_rdna()) return {gpu.processor};
  const char* const variable = std::getenv("HSA_XNACK");  // With which the runtime sets it.
  const bool wants_xnack = variable != nullptr && std::string_view(variable) == "1";
  std::vector<std::string> names;
  for (const bool xnack : {wants_xnack, !wants_xnack}) {
    for (const bool sramecc : {true, false}) {
      TargetId setting = gpu;
      if (!gpu.xnack && xnack) setting.xnack = true;
      if (!gpu.sramecc && !sramecc) setting.sramecc = false;
      names.push_back(setting.to_string());
    }
  }
  return names;
}

struct Match {
  std::string gpu;
  const EmbeddedCodeObject* code = nullptr;
};

/// Each GPU that could run one of the file's code objects, the best first.
std::vector<Match> matches_in(const Module& file, const std::vector<TargetId>& gpus) {
  std::vector<Match> matches;
  for (const TargetId& gpu : gpus) {
    for (const std::string& name : settings_of(gpu)) {
      for (const EmbeddedCodeObject& code : file.embedded_code_objects()) {
        if (can_run(name, code.target_id)) matches.push_back({name, &code});
      }
    }
  }
  return matches;
}

std::string targets_of(const Module& file) {
  std::set<std::string> built;
  for (const EmbeddedCodeObject& code : file.embedded_code_objects()) built.insert(code.target_id);
  return join(built, ", ");
}

[[noreturn]] void fail_to_match(const Module& file, const std::vector<TargetId>& gpus) {
  std::vector<std::string> offered;
  offered.reserve(gpus.size());
  for (const TargetId& gpu : gpus) offered.push_back(gpu.to_string());
  fail("{}: built only for {}, but the virtual GPU runs {}; rebuild with --offload-arch={}.",
       file.name(), targets_of(file), join(offered, ", "), offered.front());
}

/// The first of the matches that the runtime can use.
std::string choose(const std::vector<Match>& matches, const LoadedRuntime& runtime,
                   std::string_view subject) {
  std::optional<std::string> first_lack;
  for (const Match& match : matches) {
    const std::optional<std::string> lack = runtime.lack_for(match.gpu, match.code);
    if (!lack) return match.gpu;
    if (!first_lack) first_lack = lack;
  }
  fail("{}: {}", subject, first_lack.value());
}

}  // namespace

CheckedProgram check_program(const std::string& name,
                             const std::optional<std::string>& architecture) {
  const std::vector<TargetId> gpus = allowed_gpus(architecture);
  const std::string path = find_executable(name);
  const std::shared_ptr<Module> program = open_program(path);
  if (!program || program->embedded_code_objects().empty()) {
    return {path, settings_of(gpus.front()).front()};
  }
  const std::vector<Match> matches = matches_in(*program, gpus);
  if (matches.empty()) fail_to_match(*program, gpus);
  return {path, matches.front().gpu};
}

std::string check_program_on(const std::string& name, const std::vector<std::string>& processors) {
  const std::shared_ptr<Module> program = open_program(find_executable(name));
  if (!program || program->embedded_code_objects().empty()) return processors.front();
  // With this, the runtime takes the GPU for one of a kindred kind.
  const bool is_disguised = std::getenv("HSA_OVERRIDE_GFX_VERSION") != nullptr;
  for (const std::string& processor : processors) {
    for (const EmbeddedCodeObject& code : program->embedded_code_objects()) {
      // Its features are as the code wants them, or else the runtime will say so.
      TargetId gpu = TargetId::parse(code.target_id).value_or(TargetId());
      gpu.processor = processor;
      if (can_run(gpu.to_string(), code.target_id)) return gpu.to_string();
    }
  }
  if (is_disguised) return program->embedded_code_objects().front().target_id;
  fail("{}: built only for {}, but this machine's GPU is a {}; rebuild with --offload-arch={}.",
       program->name(), targets_of(*program), processors.front(), processors.front());
}

std::string check_process(pid_t process, const std::optional<std::string>& architecture) {
  const std::vector<TargetId> gpus = allowed_gpus(architecture);
  const std::vector<std::string> files = code_files_of(process);
  const LoadedRuntime runtime(files);
  for (const std::string& path : files) {
    const std::shared_ptr<Module> file = open_if_possible(path);
    if (!file || file->embedded_code_objects().empty()) continue;
    const std::vector<Match> matches = matches_in(*file, gpus);
    if (!matches.empty()) return choose(matches, runtime, path);
    // A library's kernels may never be called.
    if (path == files.front()) fail_to_match(*file, gpus);
  }
  return choose({{settings_of(gpus.front()).front()}}, runtime, strfmt("process {}", process));
}

}  // namespace wavestep
