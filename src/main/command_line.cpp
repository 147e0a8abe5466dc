#include "main/command_line.h"

#include <getopt.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"
#include "wire/protocol.h"

namespace wavestep {
namespace {

constexpr const char* kVersion = "Wavestep " WAVESTEP_VERSION;

constexpr const char* kHelp =
    R"(Wavestep debugs HIP programs, host and GPU together, on a virtual AMD GPU.

Usage: wavestep [OPTION...] [PROGRAM]
       wavestep [OPTION...] --args PROGRAM [ARGUMENT...]
       wavestep run [GPU-OPTION...] PROGRAM [ARGUMENT...]

The first two debug a program. The third only runs it, and exits as it does.

Options:
  -ex COMMAND         run a command once the program is read; -iex runs it before
  -x FILE             run the commands in a file; -ix runs them before
  -p PID              attach to a running process
  -batch              exit after those commands, with status 1 if they failed
  -q                  print no banner
  -nx                 do not read ~/.wavestepinit
  --help, --version

GPU options:
  --gpu=auto|virtual  the GPU to use; both mean the virtual one
  --arch=TARGET       the GPU to model; by default one that the program was built for
  --gpus=N            the number of GPUs; by default 1
  --small-bar         model a machine whose CPU cannot reach GPU memory
  --gpu-threads=N     the number of threads that run waves; by default one for each core)";

enum Flag : int {
  Positional = 1,  // What getopt gives for a word that is no option.
  Architecture,
  Arguments,
  Batch,
  Command,
  EarlyCommand,
  EarlyFile,
  File,
  Gpu,
  GpuThreads,
  Gpus,
  Help,
  NoInitFile,
  Pid,
  Quiet,
  SmallBar,
  Unsupported,
  Version,
};

constexpr option kFlags[] = {
    {"arch", required_argument, nullptr, Architecture},
    {"args", no_argument, nullptr, Arguments},
    {"batch", no_argument, nullptr, Batch},
    {"ex", required_argument, nullptr, Command},
    {"eval-command", required_argument, nullptr, Command},
    {"iex", required_argument, nullptr, EarlyCommand},
    {"init-eval-command", required_argument, nullptr, EarlyCommand},
    {"ix", required_argument, nullptr, EarlyFile},
    {"init-command", required_argument, nullptr, EarlyFile},
    {"x", required_argument, nullptr, File},
    {"command", required_argument, nullptr, File},
    {"gpu", required_argument, nullptr, Gpu},
    {"gpu-threads", required_argument, nullptr, GpuThreads},
    {"gpus", required_argument, nullptr, Gpus},
    {"h", no_argument, nullptr, Help},
    {"help", no_argument, nullptr, Help},
    {"n", no_argument, nullptr, NoInitFile},
    {"nh", no_argument, nullptr, NoInitFile},
    {"nx", no_argument, nullptr, NoInitFile},
    {"q", no_argument, nullptr, Quiet},
    {"quiet", no_argument, nullptr, Quiet},
    {"silent", no_argument, nullptr, Quiet},
    {"small-bar", no_argument, nullptr, SmallBar},
    {"version", no_argument, nullptr, Version},
    {"c", optional_argument, nullptr, Unsupported},
    {"core", optional_argument, nullptr, Unsupported},
    {"i", optional_argument, nullptr, Unsupported},
    {"interpreter", optional_argument, nullptr, Unsupported},
    {"p", required_argument, nullptr, Pid},
    {"pid", required_argument, nullptr, Pid},
    {"tui", no_argument, nullptr, Unsupported},
    {},
};

unsigned count_for(std::string_view flag, std::string_view value, unsigned most) {
  const unsigned count = parse_decimal<unsigned>(value).value_or(0);
  if (count == 0 || count > most)
    fail("{} takes a number from 1 to {}, not \"{}\".", flag, most, value);
  return count;
}

/// Gives whether it was a GPU option.
bool apply_gpu_option(int flag, std::string_view value, GpuOptions& gpu) {
  constexpr unsigned kMaxThreads = 1024;
  switch (flag) {
    case Architecture: gpu.architecture = value; return true;
    case SmallBar: gpu.small_bar = true; return true;
    case Gpus: gpu.gpus = count_for("--gpus", value, wire::kMaxGpus); return true;
    case GpuThreads: gpu.threads = count_for("--gpu-threads", value, kMaxThreads); return true;
    case Gpu:
      if (value == "auto" || value == "virtual") return true;
      fail("--gpu takes auto or virtual, not \"{}\": Wavestep has only its virtual GPU.", value);
    default: return false;
  }
}

/// Gives whether it was a debugging option.
bool apply_session_option(int flag, std::string_view value, cli::SessionOptions& session) {
  switch (flag) {
    case Command:
    case File: session.scripts.push_back({flag == File, std::string(value)}); return true;
    case EarlyCommand:
    case EarlyFile:
      session.early_scripts.push_back({flag == EarlyFile, std::string(value)});
      return true;
    case Pid: session.process = value; return true;
    case NoInitFile: session.reads_init_file = false; return true;
    case Batch: session.is_batch = true; [[fallthrough]];
    case Quiet: session.banner.clear(); return true;
    default: return false;
  }
}

}  // namespace

std::variant<DebugOptions, RunOptions, TextRequest> parse_command_line(std::span<char*> words) {
  DebugOptions options;
  options.session.banner =
      strfmt("{}, on its virtual GPU. Type \"help\" for the commands.", kVersion);
  bool is_run = false;
  bool takes_arguments = false;
  bool has_session_option = false;
  std::vector<std::string> command;

  opterr = 0;
  while (!takes_arguments || command.empty()) {
    const std::string_view word = std::cmp_less(optind, words.size()) ? words[optind] : "";
    const int flag =
        getopt_long_only(static_cast<int>(words.size()), words.data(), "-:", kFlags, nullptr);
    const std::string_view value = optarg != nullptr ? optarg : "";
    if (flag == -1) break;
    if (flag == Help) return TextRequest{kHelp};
    if (flag == Version) return TextRequest{kVersion};
    if (flag == ':') fail("{} needs an argument.", word);
    if (flag == Unsupported) fail("Wavestep does not have GDB's {} option.", word);

    if (flag == Positional && value == "run" && command.empty() && !takes_arguments) {
      is_run = takes_arguments = true;
    } else if (flag == Positional) {
      command.emplace_back(value);
    } else if (flag == Arguments) {
      takes_arguments = true;
    } else if (apply_session_option(flag, value, options.session)) {
      has_session_option = true;
    } else if (!apply_gpu_option(flag, value, options.gpu)) {
      fail("Unknown option {}. Try --help.", word);
    }
  }
  command.insert(command.end(), words.begin() + optind, words.end());

  if (takes_arguments && command.empty()) fail("No program to run. Try --help.");
  if (is_run && has_session_option) fail("\"wavestep run\" takes only GPU options. Try --help.");
  if (is_run) return RunOptions{std::move(command), options.gpu};
  if (!takes_arguments && command.size() > 1) {
    fail("Unexpected \"{}\": put --args before a program that has arguments.", command[1]);
  }
  if (!command.empty()) {
    options.session.program = command.front();
    options.session.arguments.assign(command.begin() + 1, command.end());
  }
  return options;
}

}  // namespace wavestep
