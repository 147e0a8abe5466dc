#include <ranges>

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/target_ids.h"
#include "ui/cli/terminal/style.h"
#include "ui/cli/version.h"

namespace wavestep::cli {
namespace {

using values::PrintOptions;

bool parse_switch(std::string_view word) {
  if (word.empty() || word == "on" || word == "1" || word == "yes" || word == "enable") return true;
  if (word == "off" || word == "0" || word == "no" || word == "disable") return false;
  fail("\"on\" or \"off\" expected.");
}

/// Makes a `set` row and a `show` row for each setting.
class SettingRows {
 public:
  template <class T>
  using Place = std::function<T&(Shell&)>;

  void add_switch(std::string_view name, const char* subject, const Place<bool>& place) {
    add(
        name, "[on | off]", subject,
        [=](Shell& shell, std::string_view word) { place(shell) = parse_switch(word); },
        [=](Shell& shell) { return std::string(place(shell) ? "on" : "off"); });
  }

  void add_limit(std::string_view name, const char* subject, const Place<uint64_t>& place,
                 int64_t means_unlimited = 0) {
    add(
        name, "N | unlimited", subject,
        [=](Shell& shell, std::string_view word) {
          if (word.empty()) fail("Argument required (integer to set it to, or \"unlimited\").");
          const int64_t number =
              word == "unlimited" ? means_unlimited : shell.evaluate_integer(word);
          if (number < means_unlimited) fail("integer {} out of range", number);
          place(shell) = number == means_unlimited ? values::kUnlimited : number;
        },
        [=](Shell& shell) {
          return place(shell) == values::kUnlimited ? "unlimited" : std::to_string(place(shell));
        },
        "20");
  }

  void add_choice(std::string_view name, const char* subject,
                  const std::vector<std::string>& choices, const Place<std::string>& place) {
    add(
        name, join(choices, " | "), subject,
        [=](Shell& shell, std::string_view word) {
          if (std::ranges::count(choices, word) == 0)
            fail("Expected one of: {}.", join(choices, ", "));
          place(shell) = word;
        },
        place);
  }

  template <class Enum>
  void add_enum(std::string_view name, const char* subject,
                const std::vector<std::pair<std::string, Enum>>& choices,
                const std::function<void(engine::Debugger&, Enum)>& set,
                const std::function<Enum(engine::Debugger&)>& get) {
    using Choice = std::pair<std::string, Enum>;
    const auto words = std::views::keys(choices);
    add(
        name, join(words, " | "), subject,
        [=, all = join(words, ", ")](Shell& shell, std::string_view word) {
          const auto chosen = std::ranges::find(choices, word, &Choice::first);
          if (chosen == choices.end()) fail("Expected one of: {}.", all);
          set(shell.debugger(), chosen->second);
        },
        [=](Shell& shell) {
          return strfmt("\"{}\"",
                        std::ranges::find(choices, get(shell.debugger()), &Choice::second)->first);
        });
  }

  void add_text(std::string_view name, const char* subject, const Place<std::string>& place,
                const char* sample) {
    add(
        name, "[TEXT]", subject, [=](Shell& shell, std::string_view text) { place(shell) = text; },
        [=](Shell& shell) { return strfmt("\"{}\"", place(shell)); }, sample);
  }

  /// For what GDB scripts set to get behaviour that Wavestep always has.
  void add_fixed(std::string_view name, const char* subject, const char* value,
                 const char* sample = nullptr) {
    add(
        name, "VALUE", subject, [](Shell&, std::string_view) {},
        [=](Shell&) { return std::string(value); }, sample != nullptr ? sample : value);
    rows[rows.size() - 2].summary =
        strfmt("Accepted for GDB's scripts. {} is always {}.", subject, value);
  }

  /// For GDB's settings of which Wavestep has one value, and where another would matter.
  void add_only(const char* name, const char* subject, const char* value) {
    const auto check = [=](Shell&, std::string_view word) {
      if (word != value) fail("Wavestep has only \"set {} {}\".", name, value);
    };
    add(name, value, subject, check, [=](Shell&) { return std::string(value); });
    rows[rows.size() - 2].summary = strfmt("{} can only be {}.", subject, value);
  }

  void add_group(std::string_view name, const char* subject, const char* some_switch) {
    rows.push_back({strfmt("set {}", name),
                    {},
                    "SETTING VALUE",
                    strfmt("Change {}.", subject),
                    strfmt("set {} {} on", name, some_switch)});
    rows.push_back({strfmt("show {}", name),
                    {},
                    "SETTING",
                    strfmt("Show {}.", subject),
                    strfmt("show {} {}", name, some_switch)});
  }

  /// Without a `sample`, the example has the first value in `usage`.
  void add(std::string_view name, const std::string& usage, const char* subject,
           Command::Handler set, const std::function<std::string(Shell&)>& get,
           std::string_view sample = {}) {
    if (sample.empty()) sample = std::string_view(usage).substr(0, usage.find(' '));
    if (sample.starts_with('[')) sample.remove_prefix(1);
    rows.push_back({strfmt("set {}", name), std::move(set), usage, strfmt("{}.", subject),
                    strfmt("set {} {}", name, sample)});
    rows.push_back(
        {.name = strfmt("show {}", name),
         .run = [=](Shell& shell, std::string_view) { say("{} is {}.", subject, get(shell)); },
         .summary = strfmt("{}.", subject),
         .example = strfmt("show {}", name),
         .value = [=](Shell& shell) { return std::string(unquote(get(shell))); }});
  }

  std::vector<Command> rows;
};

template <class T>
SettingRows::Place<T> at(T Settings::* field) {
  return [=](Shell& shell) -> T& { return shell.settings().*field; };
}

template <class T>
SettingRows::Place<T> at(T PrintOptions::* field) {
  return [=](Shell& shell) -> T& { return shell.settings().print.*field; };
}

template <class T>
SettingRows::Place<T> at(T engine::LaunchSettings::* field) {
  return [=](Shell& shell) -> T& { return shell.debugger().launch_settings().*field; };
}

void set_environment(Shell& shell, std::string_view arguments) {
  const size_t end = std::min(arguments.find_first_of("= \t"), arguments.size());
  if (end == 0) fail("Argument required (environment variable and value).");
  std::string_view value = trim(arguments.substr(end));
  if (value.starts_with('=')) value = trim(value.substr(1));
  shell.debugger().launch_settings().environment[std::string(arguments.substr(0, end))] = value;
}

void unset_environment(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) shell.confirm("Delete all environment variables?");
  std::erase_if(shell.debugger().launch_settings().environment,
                [&](const auto& entry) { return arguments.empty() || entry.first == arguments; });
}

void show_environment(Shell& shell, std::string_view arguments) {
  const Environment& environment = shell.debugger().launch_settings().environment;
  if (arguments.empty()) {
    for (const auto& [name, value] : environment) say("{}={}", name, value);
  } else if (const auto found = environment.find(std::string(arguments));
             found != environment.end()) {
    say("{} = {}", arguments, found->second);
  } else {
    say("Environment variable \"{}\" not defined.", arguments);
  }
}

void set_radix(Shell& shell, std::string_view arguments) {
  const int64_t radix = shell.evaluate_integer(arguments);
  if (radix != 8 && radix != 10 && radix != 16)
    fail("Unsupported output radix ``decimal {}''; output radix unchanged.", radix);
  shell.settings().print.output_radix = radix;
}

void add_print_settings(SettingRows& table) {
  table.add_group("print", "how values are shown", "pretty");
  table.add_switch("print address", "Printing of addresses", at(&PrintOptions::address));
  table.add_switch("print array-indexes", "Printing of array indexes",
                   at(&PrintOptions::array_indexes));
  table.add_switch("print null-stop", "Printing of char arrays to stop at first null char",
                   at(&PrintOptions::null_stop));
  table.add_switch("print object", "Printing of object's derived type based on vtable info",
                   at(&PrintOptions::object));
  table.add_switch("print pretty", "Pretty formatting of structures", at(&PrintOptions::pretty));
  table.add_switch("print static-members", "Printing of C++ static members",
                   at(&PrintOptions::static_members));
  table.add_switch("print symbol", "Printing of symbol names when printing pointers",
                   at(&PrintOptions::symbol));
  table.add_switch("print union", "Printing of unions interior to structures",
                   at(&PrintOptions::unions));
  table.add_switch("print thread-events", "Printing of thread events",
                   at(&Settings::thread_events));
  table.add_limit("print elements", "Limit on string chars or array elements to print",
                  at(&PrintOptions::elements));
  table.add_limit("print repeats", "Threshold for repeated print elements",
                  at(&PrintOptions::repeats));
  table.add_limit("print max-depth", "Maximum recursion depth", at(&PrintOptions::max_depth), -1);
  table.add_choice("print frame-arguments", "Printing of non-scalar frame arguments",
                   {"all", "scalars", "none", "presence"}, at(&Settings::frame_arguments));
  table.add_fixed("print demangle", "Demangling of C++ names", "on");
  table.add_fixed("print asm-demangle", "Demangling of C++ names in disassembly", "on");
  table.add("output-radix", "8 | 10 | 16", "Default output radix for printing of values", set_radix,
            [](Shell& shell) { return std::to_string(shell.settings().print.output_radix); });
}

void add_logging_settings(SettingRows& table) {
  table.add_group("logging", "the copying of output to a file", "enabled");
  table.add_text("logging file", "The current logfile", at(&Settings::log_file), "session.txt");
  table.add_switch("logging overwrite", "Whether logging overwrites the log file",
                   at(&Settings::overwrites_log));
  table.add(
      "logging enabled", "[on | off]", "Logging",
      [](Shell& shell, std::string_view word) {
        stop_logging();
        if (parse_switch(word))
          start_logging(path_argument(shell.settings().log_file), shell.settings().overwrites_log);
      },
      [](Shell&) { return is_logging() ? "on" : "off"; });
}

void add_precision(SettingRows& table, const char* name, const char* subject, Command::Handler set,
                   bool (*is_wanted)(Shell&), bool (target::Gpu::*is_enabled)() const) {
  table.add(name, "[on | off]", subject, std::move(set), [=](Shell& shell) {
    engine::Debugger& debugger = shell.debugger();
    const bool is_precise = debugger.is_running() && (debugger.process().gpu().*is_enabled)();
    return strfmt("{} (currently {})", is_wanted(shell) ? "on" : "off",
                  is_precise ? "enabled" : "disabled");
  });
}

void set_non_stop(Shell& shell, std::string_view word) {
  bool& is_non_stop = shell.debugger().control_settings().is_non_stop;
  if (parse_switch(word) != is_non_stop && shell.debugger().is_running()) {
    fail("Cannot change this setting while the inferior is running.");
  }
  is_non_stop = parse_switch(word);
}

void add_control_settings(SettingRows& table) {
  using Locking = engine::ControlSettings::Locking;
  using Follow = target::ForkPolicy::Mode;
  table.add_group("amdgpu", "how GPU exceptions and stacks are reported", "precise-memory");
  add_precision(
      table, "amdgpu precise-memory", "AMDGPU precise memory access reporting",
      [](Shell& shell, std::string_view word) {
        shell.debugger().set_precise_memory(parse_switch(word));
      },
      [](Shell& shell) { return shell.debugger().wants_precise_memory(); },
      &target::Gpu::is_precise);
  add_precision(
      table, "amdgpu precise-alu-exceptions", "AMDGPU precise ALU exceptions reporting",
      [](Shell& shell, std::string_view word) {
        shell.settings().precise_alu_exceptions = parse_switch(word);
      },
      [](Shell& shell) { return shell.settings().precise_alu_exceptions; },
      &target::Gpu::has_precise_arithmetic);
  table.add(
      "amdgpu call-history", "[on | off]",
      "Use of the calls that the virtual GPU saw for backtraces",
      [](Shell& shell, std::string_view word) {
        shell.debugger().set_uses_call_history(parse_switch(word));
      },
      [](Shell& shell) { return shell.debugger().uses_call_history() ? "on" : "off"; });
  table.add(
      "non-stop", "[on | off]", "Controlling the inferior in non-stop mode", set_non_stop,
      [](Shell& shell) { return shell.debugger().control_settings().is_non_stop ? "on" : "off"; });
  table.add_enum<Locking>(
      "scheduler-locking", "Mode for locking scheduler during execution",
      {{"off", Locking::Off},
       {"on", Locking::On},
       {"step", Locking::Step},
       {"replay", Locking::Off}},
      [](engine::Debugger& debugger, Locking mode) { debugger.control_settings().locking = mode; },
      [](engine::Debugger& debugger) { return debugger.control_settings().locking; });
  table.add_enum<Follow>(
      "follow-fork-mode", "Debugger response to a program call of fork or vfork",
      {{"auto", Follow::Auto}, {"parent", Follow::Parent}, {"child", Follow::Child}},
      &engine::Debugger::set_fork_mode, &engine::Debugger::fork_mode);
  table.add(
      "detach-on-fork", "[on | off]", "Letting the other side of a fork run",
      [](Shell&, std::string_view word) {
        if (parse_switch(word)) return;
        write_error(
            "warning: Wavestep debugs one process at a time, and the others run. See \"set "
            "follow-fork-mode\".");
      },
      [](Shell&) { return "on"; });
}

/// So that init files written for GDB run to their end.
void add_gdb_settings(SettingRows& table) {
  table.add_fixed("pagination", "State of pagination", "off");
  table.add_fixed("height", "Number of lines in a page", "unlimited");
  table.add_fixed("width", "Number of characters in a line", "unlimited");
  table.add_fixed("language", "The source language", "C++ with HIP's built-ins", "c++");
  table.add_fixed("debuginfod", "Downloading of debug information", "off");
  // GDB's choices of colours pass, and change nothing.
  table.add_fixed("style", "The choice of colours", "Wavestep's", "address foreground blue");
  table.add_switch("style enabled", "Colour on a terminal",
                   [](Shell&) -> bool& { return wants_colour(); });
  table.add_fixed("history", "Saving of the command history", "off", "save off");
  table.add_fixed("auto-load", "Loading of scripts that come with a program", "off");
  table.add_fixed("verbose", "Verbosity", "off");
  table.add_fixed("print inferior-events", "Printing of a process's end", "on");
  table.add_only("disassembly-flavor", "The disassembly flavor", "att");
  table.add_only("startup-with-shell", "Use of a shell to start the program", "on");
  table.add_only("unwindonsignal", "Unwinding of a call that gets a signal", "on");
}

/// What editors set and ask as they start GDB.
void add_front_end_settings(SettingRows& table) {
  for (const char* name : {"mi-async", "target-async"}) {
    table.add_switch(name, "Whether GDB/MI takes commands while the program runs",
                     at(&Settings::is_mi_async));
  }
  for (const char* name : {"charset", "host-charset", "target-charset"}) {
    table.add_fixed(name, "The character set", "UTF-8");
  }
  table.add_fixed("target-wide-charset", "The wide character set", "UTF-32");
  table.add_fixed("print sevenbit-strings", "Escaping of characters outside ASCII", "off");
  table.add_fixed("auto-solib-add", "Reading of libraries' symbols", "on");
  table.add_fixed("solib-search-path", "The search path for libraries", "the program's own",
                  "/opt/rocm/lib");
  table.add_fixed("stop-on-solib-events", "Stopping when a library is loaded", "0");
  table.add_fixed("dprintf-style", "The style of dprintf", "gdb");
  table.add_fixed("python", "Python", "absent", "print-stack full");
  table.add_only("endian", "The target endianness", "auto");
  table.rows.back().run = [](Shell&, std::string_view) {
    say("The target endianness is set automatically (currently little endian).");
  };
  table.add_only("architecture", "The target architecture", "auto");
  table.rows.back().run = [](Shell& shell, std::string_view) {
    engine::Debugger& debugger = shell.debugger();
    say("The target architecture is set to \"auto\" (currently \"{}\").",
        debugger.is_running() ? architecture_of(debugger.process(), debugger.focus().thread())
                              : kHostArchitecture);
  };
  table.rows.push_back({"show version",
                        [](Shell&, std::string_view) { say("{}", version_report()); }, "",
                        "Show the version of Wavestep.", "show version"});
}

}  // namespace

std::vector<Command> setting_commands() {
  using engine::LaunchSettings;
  SettingRows table;
  table.rows = {
      {"show", {}, "SETTING", "Show a setting.", "show print elements"},
      {"unset", {}, "SETTING", "Undo a setting.", "unset environment HIP_VISIBLE_DEVICES"},
      {"set environment", set_environment, "NAME [=] VALUE",
       "Give the program an environment variable.", "set environment AMD_LOG_LEVEL=3"},
      {"unset environment", unset_environment, "[NAME]",
       "Take one environment variable from the program, or all.",
       "unset environment AMD_LOG_LEVEL"},
      {"show environment", show_environment, "[NAME]", "Show the program's environment.",
       "show environment PATH"},
  };
  add_print_settings(table);
  table.add_text("args", "Argument list to give program being debugged when it is started",
                 at(&LaunchSettings::arguments), "--size 1024");
  table.add_text("inferior-tty", "Terminal for the program's input and output",
                 at(&LaunchSettings::terminal), "/dev/pts/3");
  table.add(
      "cwd", "[FOLDER]", "Working directory in which the program is started",
      [](Shell& shell, std::string_view path) {
        shell.debugger().launch_settings().directory = path_argument(path);
      },
      [](Shell& shell) { return strfmt("\"{}\"", shell.debugger().launch_settings().directory); },
      "build");
  table.add_switch("disable-randomization",
                   "Disabling randomization of the program's address space",
                   at(&LaunchSettings::disable_randomization));
  table.add_group("breakpoint", "how breakpoints behave", "pending");
  table.add_choice("breakpoint pending", "Debugger's behavior regarding pending breakpoints",
                   {"on", "off", "auto"}, at(&Settings::pending_breakpoints));
  table.add_switch("confirm", "Whether to confirm potentially dangerous operations",
                   at(&Settings::confirm));
  table.add_limit("listsize", "Number of source lines that \"list\" shows",
                  at(&Settings::list_size));
  table.add(
      "prompt", "TEXT", "The prompt",
      [](Shell& shell, std::string_view text) { shell.settings().prompt = strfmt("{} ", text); },
      [](Shell& shell) { return strfmt("\"{}\"", shell.settings().prompt); }, "(gpu)");
  add_logging_settings(table);
  add_control_settings(table);
  add_gdb_settings(table);
  add_front_end_settings(table);
  return std::move(table.rows);
}

}  // namespace wavestep::cli
