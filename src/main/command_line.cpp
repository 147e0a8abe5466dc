#include "main/command_line.h"

#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "support/error.h"
#include "support/text.h"
#include "target/core/core.h"
#include "ui/cli/version.h"
#include "wire/protocol.h"

namespace wavestep {
namespace {

constexpr const char* kHelp =
    R"(Wavestep debugs HIP programs, host and GPU together, on a real or a virtual AMD GPU.

Usage: wavestep [OPTION...] [PROGRAM [CORE]]                debug a program, or a core file
       wavestep [OPTION...] --args PROGRAM [ARGUMENT...]
       wavestep run [OPTION...] PROGRAM [ARGUMENT...]       run it on the virtual GPU
       wavestep check [OPTION...] PROGRAM [ARGUMENT...]     run it there and report its bugs
       wavestep dap [OPTION...]                             serve an editor's Debug Adapter Protocol
       wavestep doctor [PROGRAM]                            say what is missing, and what to do

Debugging:
  -ex COMMAND           run a command once the program is read; -iex runs it before
  -x FILE               run the commands in a file; -ix runs them before
  -p PID                attach to a running process
  -c FILE               open a core file
  -batch                exit after those commands, with status 1 if they failed
  -q                    print no banner
  -nx                   do not read ~/.wavestepinit
  -cd FOLDER            change to a folder first
  -d FOLDER             look for source files in a folder
  -tty TERMINAL         give the program another terminal
  -i=mi                 speak GDB/MI to an editor; also mi2, mi3 and mi4
  --gpu=auto|virtual|hardware
                        by default hardware if there is a supported GPU
  --backend=direct|dbgapi
                        reach the virtual GPU directly, or through AMD's library as hardware is

Running and checking, which exit as the program does, or with 1 if the check finds a bug:
  --core FILE           write a core file if a kernel faults

Checking:
  --only KIND,...       out-of-bounds, use-after-free, uninitialized, race, barrier, hang,
                        stack-overflow; by default all
  --suppressions FILE   leave out the findings that the file describes
  --format=text|sarif   by default text
  --output FILE         write the findings there, and not to standard error

The virtual GPU:
  --arch=TARGET         the GPU to model; by default one that the program was built for
  --gpus=N              the number of GPUs; by default 1
  --small-bar           model a machine whose CPU cannot reach GPU memory
  --gpu-threads=N       the number of threads that run waves; by default one for each core
  --seed N              vary the order of waves, in the same way for the same number

  --help, --version)";

enum Flag : int {
  Positional = 1,  // What getopt gives for a word that is no option.
  Architecture,
  Arguments,
  Backend,
  Batch,
  Command,
  Core,
  Directory,
  EarlyCommand,
  EarlyFile,
  File,
  Format,
  Gpu,
  GpuThreads,
  Gpus,
  Help,
  Interpreter,
  NoInitFile,
  NoWindows,
  Only,
  Output,
  Pid,
  Quiet,
  Seed,
  SmallBar,
  SourceDirectory,
  Suppressions,
  Terminal,
  Unsupported,
  Version,
};

constexpr option kFlags[] = {
    {"arch", required_argument, nullptr, Architecture},
    {"args", no_argument, nullptr, Arguments},
    {"backend", required_argument, nullptr, Backend},
    {"b", no_argument, nullptr, Batch},
    {"ba", no_argument, nullptr, Batch},
    {"batch", no_argument, nullptr, Batch},
    {"c", required_argument, nullptr, Core},
    {"core", required_argument, nullptr, Core},
    {"ex", required_argument, nullptr, Command},
    {"eval-command", required_argument, nullptr, Command},
    {"iex", required_argument, nullptr, EarlyCommand},
    {"init-eval-command", required_argument, nullptr, EarlyCommand},
    {"ix", required_argument, nullptr, EarlyFile},
    {"init-command", required_argument, nullptr, EarlyFile},
    {"x", required_argument, nullptr, File},
    {"command", required_argument, nullptr, File},
    {"format", required_argument, nullptr, Format},
    {"gpu", required_argument, nullptr, Gpu},
    {"gpu-threads", required_argument, nullptr, GpuThreads},
    {"gpus", required_argument, nullptr, Gpus},
    {"h", no_argument, nullptr, Help},
    {"help", no_argument, nullptr, Help},
    {"n", no_argument, nullptr, NoInitFile},
    {"nh", no_argument, nullptr, NoInitFile},
    {"nx", no_argument, nullptr, NoInitFile},
    {"only", required_argument, nullptr, Only},
    {"output", required_argument, nullptr, Output},
    {"q", no_argument, nullptr, Quiet},
    {"quiet", no_argument, nullptr, Quiet},
    {"seed", required_argument, nullptr, Seed},
    {"silent", no_argument, nullptr, Quiet},
    {"small-bar", no_argument, nullptr, SmallBar},
    {"suppressions", required_argument, nullptr, Suppressions},
    {"version", no_argument, nullptr, Version},
    {"i", required_argument, nullptr, Interpreter},
    {"interpreter", required_argument, nullptr, Interpreter},
    {"cd", required_argument, nullptr, Directory},
    {"d", required_argument, nullptr, SourceDirectory},
    {"directory", required_argument, nullptr, SourceDirectory},
    {"nw", no_argument, nullptr, NoWindows},
    {"nowindows", no_argument, nullptr, NoWindows},
    {"t", required_argument, nullptr, Terminal},
    {"tty", required_argument, nullptr, Terminal},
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

template <class Value>
Value choose(std::string_view flag, std::string_view word,
             std::initializer_list<std::pair<std::string_view, Value>> choices) {
  std::vector<std::string_view> names;
  for (const auto& [name, value] : choices) {
    if (name == word) return value;
    names.push_back(name);
  }
  const std::string_view last = names.back();
  names.pop_back();
  fail("{} takes {} or {}, not \"{}\".", flag, join(names, ", "), last, word);
}

// Each of these gives whether the option was of its kind.

bool apply_gpu_option(int flag, std::string_view value, GpuOptions& gpu) {
  using enum GpuOptions::Choice;
  using enum GpuOptions::Backend;
  constexpr unsigned kMaxThreads = 1024;
  switch (flag) {
    case Architecture: gpu.architecture = value; return true;
    case SmallBar: gpu.small_bar = true; return true;
    case Gpus: gpu.gpus = count_for("--gpus", value, wire::kMaxGpus); return true;
    case GpuThreads: gpu.threads = count_for("--gpu-threads", value, kMaxThreads); return true;
    case Gpu:
      gpu.choice = choose<GpuOptions::Choice>(
          "--gpu", value, {{"auto", Auto}, {"virtual", Virtual}, {"hardware", Hardware}});
      return true;
    case Backend:
      gpu.backend =
          choose<GpuOptions::Backend>("--backend", value, {{"direct", Direct}, {"dbgapi", Dbgapi}});
      return true;
    case Seed:
      gpu.seed = parse_decimal<uint64_t>(value);
      if (!gpu.seed) fail("--seed takes a number from 0 up, not \"{}\".", value);
      return true;
    default: return false;
  }
}

bool apply_check_option(int flag, std::string_view value, CheckOptions& check) {
  using enum CheckOptions::Format;
  switch (flag) {
    case Only: check.kinds = findings::Kinds::parse(value); return true;
    case Suppressions: check.suppression_files.emplace_back(value); return true;
    case Output: check.output = value; return true;
    case Format:
      check.format =
          choose<CheckOptions::Format>("--format", value, {{"text", Text}, {"sarif", Sarif}});
      return true;
    default: return false;
  }
}

bool apply_session_option(int flag, std::string_view value, cli::SessionOptions& session) {
  switch (flag) {
    case Command:
    case File: session.scripts.push_back({flag == File, std::string(value)}); return true;
    case EarlyCommand:
    case EarlyFile:
      session.early_scripts.push_back({flag == EarlyFile, std::string(value)});
      return true;
    case Pid: session.process = value; return true;
    case Interpreter: session.interpreter = value == "console" ? "" : value; return true;
    case Terminal: session.terminal = value; return true;
    case Directory:
      if (chdir(std::string(value).c_str()) != 0) fail_with_errno(value);
      return true;
    case SourceDirectory:
      session.early_scripts.push_back({false, strfmt("directory {}", value)});
      return true;
    case NoWindows: return true;
    case NoInitFile: session.reads_init_file = false; return true;
    case Batch: session.is_batch = true; [[fallthrough]];
    case Quiet: session.banner.clear(); return true;
    default: return false;
  }
}

/// The words of a command line, sorted.
struct Words {
  std::string_view mode;  ///< "run", "check", "doctor", "dap", or empty for the debugger.
  std::vector<std::string> command;
  bool takes_arguments = false;
  GpuOptions gpu;
  cli::SessionOptions session;
  CheckOptions check;
  std::optional<std::string> core;
  // The last of each kind, as it was typed.
  std::string_view session_option;
  std::string_view check_option;

  void add_positional(std::string_view word) {
    const bool is_first = mode.empty() && command.empty() && !takes_arguments;
    if (is_first && (word == "run" || word == "check" || word == "doctor" || word == "dap")) {
      mode = word;
      takes_arguments = word == "run" || word == "check";
    } else {
      command.emplace_back(word);
    }
  }
};

DebugOptions to_debug(Words words) {
  cli::SessionOptions& session = words.session;
  if (words.core) session.cores.push_back(*words.core);
  const bool has_both_halves =
      !words.takes_arguments && words.command.size() == 3 && target::is_core_file(words.command[1]);
  if (has_both_halves && !words.core) {
    session.cores = {words.command[1], words.command[2]};
    words.command.resize(1);
  } else if (!words.takes_arguments && words.command.size() == 2 && !words.core) {
    // As in GDB, a number that names no file is a process.
    const std::string& second = words.command.back();
    std::error_code ignored;
    const bool is_file = std::filesystem::exists(second, ignored);
    if (!is_file && !parse_decimal<unsigned>(second)) {
      fail("There is no core file \"{}\". Put --args before a program that has arguments.", second);
    }
    if (is_file) session.cores.push_back(second);
    if (!is_file) session.process = second;
    words.command.pop_back();
  }
  if (!words.takes_arguments && words.command.size() > 1) {
    fail("Unexpected \"{}\": put --args before a program that has arguments.", words.command[1]);
  }
  if (!session.cores.empty() && session.process) fail("Give a core file or a process, not both.");
  if (!words.command.empty()) {
    session.program = words.command.front();
    session.arguments.assign(words.command.begin() + 1, words.command.end());
  }
  return {words.gpu, std::move(session)};
}

Request to_request(Words words) {
  if (words.takes_arguments && words.command.empty()) fail("No program to run. Try --help.");
  if (words.mode != "check" && !words.check_option.empty()) {
    fail("{} is an option of \"wavestep check\". Try --help.", words.check_option);
  }
  if (words.mode.empty()) return to_debug(std::move(words));
  if (!words.session_option.empty()) {
    fail("\"wavestep {}\" does not take the debugger's option {}. Try --help.", words.mode,
         words.session_option);
  }
  if (words.mode == "dap") {
    if (!words.command.empty() || words.core)
      fail("\"wavestep dap\" takes no program: the editor names it.");
    return AdapterOptions{words.gpu};
  }
  if (words.mode == "doctor") {
    if (words.command.size() > 1 || words.core) fail("\"wavestep doctor\" takes only a program.");
    DoctorOptions options{.gpu = words.gpu};
    if (!words.command.empty()) options.program = words.command.front();
    return options;
  }
  if (words.gpu.choice == GpuOptions::Choice::Hardware) {
    fail("\"wavestep {}\" needs the virtual GPU: leave out --gpu=hardware.", words.mode);
  }
  words.check.run = {std::move(words.command), words.gpu, words.core};
  return words.mode == "run" ? Request(words.check.run) : words.check;
}

}  // namespace

void set_gpu_option(std::string_view name, std::string_view value, GpuOptions& gpu) {
  const option* const flag = std::ranges::find_if(
      kFlags, [&](const option& known) { return known.name == nullptr || known.name == name; });
  invariant(apply_gpu_option(flag->val, value, gpu), "the option is one of the GPU's");
}

Request parse_command_line(std::span<char*> line) {
  Words words;
  words.session.banner = strfmt("{}. Type \"help\" for the commands.", cli::name_and_version());
  opterr = 0;
  while (!words.takes_arguments || words.command.empty()) {
    const std::string_view word = std::cmp_less(optind, line.size()) ? line[optind] : "";
    const int flag =
        getopt_long_only(static_cast<int>(line.size()), line.data(), "-:", kFlags, nullptr);
    const std::string_view value = optarg != nullptr ? optarg : "";
    if (flag == -1) break;
    if (flag == Help) return TextRequest{kHelp};
    if (flag == Version) return TextRequest{cli::version_report()};
    if (flag == ':') fail("{} needs an argument.", word);
    if (flag == Unsupported) fail("Wavestep does not have GDB's {} option.", word);

    if (flag == Positional) {
      words.add_positional(value);
    } else if (flag == Arguments) {
      words.takes_arguments = true;
    } else if (flag == Core) {
      words.core = value;
    } else if (apply_session_option(flag, value, words.session)) {
      words.session_option = word;
    } else if (apply_check_option(flag, value, words.check)) {
      words.check_option = word;
    } else if (!apply_gpu_option(flag, value, words.gpu)) {
      fail("Unknown option {}. Try --help.", word);
    }
  }
  words.command.insert(words.command.end(), line.begin() + optind, line.end());
  return to_request(std::move(words));
}

}  // namespace wavestep
