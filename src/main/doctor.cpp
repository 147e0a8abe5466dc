#include "main/doctor.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <set>

#include "engine/program/flaws.h"
#include "main/installed_runtime.h"
#include "main/loaded_runtime.h"
#include "main/program_check.h"
#include "support/error.h"
#include "support/target_id.h"
#include "support/text.h"
#include "target/dbgapi/probe.h"
#include "values/text.h"
#include "vgpu/driver/preload.h"
#include "vgpu/isa/arch.h"

namespace wavestep {
namespace {

using target::dbgapi::Finding;
using target::dbgapi::Hardware;

/// Prints findings under a heading, and notes whether all were good.
class Section {
 public:
  explicit Section(std::string_view heading) { say("{}", heading); }

  void add(std::string_view subject, const Finding& finding) {
    say("  {:<4} {:<18} {}", finding.is_ok ? "ok" : "LACK", subject, finding.found);
    if (!finding.remedy.empty()) say("{:26}{}", "", finding.remedy);
    is_ok_ = is_ok_ && finding.is_ok;
  }
  bool is_ok() const { return is_ok_; }

  template <class... Args>
  static void say(fmt::format_string<Args...> pattern, Args&&... arguments) {
    std::puts(values::escape_controls(strfmt(pattern, std::forward<Args>(arguments)...)).c_str());
  }

 private:
  bool is_ok_ = true;
};

Finding check_shim() try {
  const vgpu::Preload shim;
  std::vector<std::string_view> names;
  for (const vgpu::Arch& arch : vgpu::supported_archs()) names.push_back(arch.name);
  return {true, strfmt("It can be a {}.", join(names, ", "))};
} catch (const Error& error) {
  return {false, error.what(), "Install Wavestep whole, with \"cmake --install\"."};
}

Finding check_tracing() {
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  const bool is_root = geteuid() == 0;
  if (scope > 2 || (scope == 2 && !is_root)) {
    return {false, strfmt("kernel.yama.ptrace_scope is {}, so no process can be traced.", scope),
            scope == 2 ? "Run \"sudo sysctl kernel.yama.ptrace_scope=1\"."
                       : "Set it to 1 in /etc/sysctl.d, and reboot."};
  }
  if (scope == 0 || is_root) return {true, "Nothing in kernel.yama.ptrace_scope forbids tracing."};
  return {true, "Programs that Wavestep starts can be traced, but no others.",
          "To attach with -p, run \"sudo sysctl kernel.yama.ptrace_scope=0\"."};
}

bool report_hardware(const Hardware& hardware) {
  Section section("Real GPUs");
  section.add("driver", hardware.driver);
  if (target::dbgapi::has_driver()) section.add("permissions", hardware.permissions);
  section.add("library", hardware.library);
  for (const target::dbgapi::SystemGpu& gpu : hardware.gpus) {
    section.add(gpu.architecture, gpu.problem.empty() ? Finding{true, "The driver can debug it."}
                                                      : Finding{false, gpu.problem});
  }
  if (hardware.gpus.empty() && hardware.driver.is_ok) {
    section.add("GPU", {false, "The driver has found no GPU.", "In a container, pass /dev/dri."});
  }
  return !hardware.obstacle();
}

bool report_runtime(const InstalledRuntime& runtime) {
  Section section("Runtime");
  const auto add = [&](std::string_view name, const std::string& path) {
    section.add(name, path.empty()
                          ? Finding{false, "It is not installed, or not in the search path.",
                                    "Install ROCm's HIP runtime (on Debian, hipcc), or add its "
                                    "folder to LD_LIBRARY_PATH."}
                          : Finding{true, path});
  };
  add("HIP", runtime.hip);
  add("ROCr", runtime.rocr);
  if (!runtime.missing.empty()) {
    section.add("libraries", {false, strfmt("The program needs {}.", join(runtime.missing, ", ")),
                              "Install what is missing, or add its folder to LD_LIBRARY_PATH."});
  }
  return section.is_ok();
}

Finding check_debug_information(const std::vector<const symbols::Module*>& modules) {
  if (!std::ranges::all_of(modules, &symbols::Module::has_debug_info)) {
    const bool has_some = std::ranges::any_of(modules, &symbols::Module::has_debug_info);
    return {false, has_some ? "Some of the code has none." : "There is none.",
            "Rebuild with -g -O0 for source lines and variables."};
  }
  const auto is_optimized = [](const symbols::Module* module) {
    const auto starts_optimized = [&](uint64_t entry) {
      const symbols::Function* const function = module->function_at(entry);
      return function != nullptr && function->is_optimized;
    };
    const symbols::ElfSymbol* const main = module->find_symbol("main");
    return main != nullptr
               ? starts_optimized(main->address)
               : std::ranges::any_of(module->kernels(), starts_optimized, &symbols::Kernel::entry);
  };
  if (std::ranges::none_of(modules, is_optimized)) return {true, "It is there."};
  return {true, "It is there, but the code is optimized, so some values will be missing.",
          "Rebuild with -g -O0 to see them all; hipcc optimizes unless it is told not to."};
}

/// Which GPUs a program can be debugged on, as far as the program itself goes.
struct Fitness {
  bool on_virtual = true;
  bool on_hardware = true;
};

class ProgramReport {
 public:
  ProgramReport(const std::string& path, const GpuOptions& gpu, const InstalledRuntime& runtime)
      : path_(path), gpu_(gpu), runtime_({runtime.hip, runtime.rocr}) {}

  Fitness show(const Hardware& hardware) {
    file_ = open_if_possible(path_);
    if (!file_) return show_other_file();
    std::set<std::string> targets;
    for (const symbols::EmbeddedCodeObject& code : file_->embedded_code_objects())
      targets.insert(code.target_id);
    section_.add("targets",
                 {true, targets.empty() ? "It has no GPU code of its own; its libraries may."
                                        : strfmt("It was built for {}.", join(targets, ", "))});
    Fitness fitness{.on_virtual = show_virtual_gpu()};
    if (!targets.empty() && !hardware.gpus.empty()) fitness.on_hardware = show_real_gpus(hardware);
    if (file_->architecture() == symbols::Architecture::X86) show_debug_information();
    return fitness;
  }

 private:
  Fitness show_other_file() try {
    check_program(path_, gpu_.architecture);
    section_.add("targets",
                 {true, "It is a script.", "Name the program that it runs, to hear more."});
    return {};
  } catch (const Error& error) {
    section_.add("file", {false, error.what(), "Name the executable that the compiler made."});
    return {false, false};
  }

  const symbols::EmbeddedCodeObject* code_for(const std::string& gpu) const {
    for (const symbols::EmbeddedCodeObject& code : file_->embedded_code_objects()) {
      if (can_run(gpu, code.target_id)) return &code;
    }
    return nullptr;
  }

  bool show_fit(std::string_view subject, const std::string& gpu) {
    const std::optional<std::string> lack = runtime_.lack_for(gpu, code_for(gpu));
    section_.add(subject, {!lack, lack.value_or(strfmt("It runs on a {}.", gpu))});
    return !lack;
  }

  bool show_virtual_gpu() try {
    const std::string gpu = check_program(path_, gpu_.architecture).architecture;
    if (gpu_.backend == GpuOptions::Backend::Dbgapi) target::dbgapi::require_library_for(gpu);
    return show_fit("virtual GPU", gpu);
  } catch (const Error& error) {
    section_.add("virtual GPU", {false, error.what()});
    return false;
  }

  bool show_real_gpus(const Hardware& hardware) {
    for (const symbols::EmbeddedCodeObject& code : file_->embedded_code_objects()) {
      for (const target::dbgapi::SystemGpu& gpu : hardware.gpus) {
        if (gpu.problem.empty() && can_run(gpu.architecture, code.processor)) {
          return show_fit("real GPU", gpu.architecture);
        }
      }
    }
    section_.add("real GPU",
                 {false, "It has no code for a GPU of this machine that can be debugged.",
                  strfmt("Rebuild with --offload-arch={}.", hardware.gpus.front().architecture)});
    return false;
  }

  void show_debug_information() {
    const auto embedded = file_->embedded_code_objects();
    engine::Program program;
    program.open(path_, embedded.empty() ? "" : embedded.front().target_id);
    std::vector<const symbols::Module*> gpu_code;
    for (const engine::ImagePtr& image : program.images()) {
      if (image->is_gpu()) gpu_code.push_back(image->module.get());
    }
    section_.add("host debug info", check_debug_information({file_.get()}));
    if (!gpu_code.empty()) section_.add("GPU debug info", check_debug_information(gpu_code));
    if (const std::optional<std::string> damage = engine::damage_in(program)) {
      section_.add("file", {false, *damage, "Build or copy it again."});
    }
  }

  const std::string& path_;
  const GpuOptions& gpu_;
  const LoadedRuntime runtime_;
  std::shared_ptr<symbols::Module> file_;
  Section section_{strfmt("Program {}", path_)};
};

}  // namespace

int run_doctor(const DoctorOptions& options) {
  std::optional<std::string> program = options.program;
  if (program && access(program->c_str(), F_OK) != 0) program = find_executable(*program);

  Section own("Wavestep");
  own.add("virtual GPU", check_shim());
  const bool has_virtual = own.is_ok();
  const Finding tracing = check_tracing();
  own.add("permissions", tracing);
  const Hardware hardware = target::dbgapi::probe_hardware();
  const bool has_hardware = report_hardware(hardware);
  const InstalledRuntime runtime = find_runtime(program);
  const bool has_runtime = report_runtime(runtime);
  const Fitness fitness =
      program ? ProgramReport(*program, options.gpu, runtime).show(hardware) : Fitness{};

  using Choice = GpuOptions::Choice;
  const bool has_backend =
      options.gpu.backend != GpuOptions::Backend::Dbgapi || hardware.library.is_ok;
  std::vector<std::string_view> usable;
  if (has_hardware && fitness.on_hardware && options.gpu.choice != Choice::Virtual)
    usable.emplace_back("this machine's GPU");
  if (has_virtual && has_backend && fitness.on_virtual && options.gpu.choice != Choice::Hardware) {
    usable.emplace_back("the virtual GPU");
  }
  const std::string subject = program.value_or("HIP programs");
  if (usable.empty() || !has_runtime || !tracing.is_ok) {
    Section::say("{} cannot be debugged {} until the lacks above are made good.", subject,
                 options.gpu.choice == Choice::Hardware ? "on a real GPU" : "here");
    return 1;
  }
  Section::say("{} can be debugged on {}.", subject, join(usable, " and on "));
  return 0;
}

}  // namespace wavestep
