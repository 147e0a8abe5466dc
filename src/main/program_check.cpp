#include "main/program_check.h"

#include <elf.h>

#include <array>
#include <fstream>
#include <set>
#include <vector>

#include "support/child_process.h"
#include "support/error.h"
#include "support/text.h"
#include "symbols/module.h"
#include "vgpu/isa/arch.h"

namespace wavestep {
namespace {

std::set<std::string> targets_built_into(const std::string& path) {
  std::array<char, SELFMAG> start{};
  std::ifstream file(path, std::ios::binary);
  if (!file) return {};  // A program may be executable and not readable.
  file.read(start.data(), start.size());
  const std::string_view magic(start.data(), start.size());
  if (magic.starts_with("#!")) return {};
  if (magic != ELFMAG) fail("{}: not in executable format.", path);

  const std::shared_ptr<symbols::Module> module = symbols::Module::open(path);
  if (module->architecture() != symbols::Architecture::X86) {
    fail("{}: a GPU code object, not a program.", path);
  }
  if (module->entry() == 0) fail("{}: a library or an object file, not a program.", path);
  std::set<std::string> targets;
  for (const symbols::EmbeddedCodeObject& code : module->embedded_code_objects()) {
    targets.insert(code.processor);
  }
  return targets;
}

}  // namespace

CheckedProgram check_program(const std::string& name,
                             const std::optional<std::string>& architecture) {
  std::vector<std::string> candidates;
  for (const vgpu::Arch& arch : vgpu::supported_archs()) candidates.emplace_back(arch.name);
  if (architecture) {
    if (vgpu::find_arch(*architecture) == nullptr) {
      fail("Unsupported architecture \"{}\"; the virtual GPU can be {}.", *architecture,
           join(candidates, ", "));
    }
    candidates = {*architecture};
  }

  const std::string path = find_executable(name);
  const std::set<std::string> targets = targets_built_into(path);
  for (const std::string& candidate : candidates) {
    if (targets.empty() || targets.contains(candidate)) return {path, candidate};
  }
  fail("{}: built only for {}, but the virtual GPU runs {}; rebuild with --offload-arch={}.", path,
       join(targets, ", "), join(candidates, ", "), candidates.front());
}

}  // namespace wavestep
