// From `initialize` to `disconnect`.

#include <unistd.h>

#include <filesystem>

#include "support/text.h"
#include "ui/cli/commands/commands.h"
#include "ui/dap/requests/requests.h"

namespace wavestep::dap {
namespace {

Json initialize(Session& session, const Arguments& arguments) {
  if (session.setup().is_initialized) fail(R"("initialize" may be sent only once.)");
  session.client() = Client(arguments);
  session.setup().is_initialized = true;
  session.after_response([&session] { session.outbox().event("initialized"); });

  Json capabilities = {{"exceptionBreakpointFilters", exception_filters()},
                       {"breakpointModes", breakpoint_modes()},
                       {"completionTriggerCharacters", {".", ">", " "}},
                       {"supportTerminateDebuggee", true}};
  for (const std::string_view feature : {"CancelRequest",
                                         "ClipboardContext",
                                         "CompletionsRequest",
                                         "ConditionalBreakpoints",
                                         "ConfigurationDoneRequest",
                                         "DataBreakpointBytes",
                                         "DataBreakpoints",
                                         "DelayedStackTraceLoading",
                                         "DisassembleRequest",
                                         "EvaluateForHovers",
                                         "ExceptionFilterOptions",
                                         "ExceptionInfoRequest",
                                         "FunctionBreakpoints",
                                         "HitConditionalBreakpoints",
                                         "InstructionBreakpoints",
                                         "LogPoints",
                                         "ReadMemoryRequest",
                                         "SetExpression",
                                         "SetVariable",
                                         "SingleThreadExecutionRequests",
                                         "StepBack",
                                         "SteppingGranularity",
                                         "ValueFormattingOptions",
                                         "WriteMemoryRequest"}) {
    capabilities[strfmt("supports{}", feature)] = true;
  }
  return capabilities;
}

GpuFlags gpu_flags(const Arguments& arguments) {
  GpuFlags flags;
  for (const char* name : {"gpu", "arch", "backend"}) {
    if (arguments.has(name)) flags[name] = arguments.text(name);
  }
  for (const auto& [name, flag] :
       {std::pair{"gpus", "gpus"}, {"gpuThreads", "gpu-threads"}, {"seed", "seed"}}) {
    if (arguments.has(name)) flags[flag] = std::to_string(arguments.integer(name));
  }
  if (arguments.flag("smallBar")) flags["small-bar"] = "";
  return flags;
}

/// An array is taken word for word. A string is left to a shell, as at the prompt.
std::string command_line(const Arguments& arguments) {
  std::vector<std::string> words;
  if (arguments["args"].is_string()) {
    words.push_back(arguments.text("args"));
  } else {
    for (const std::string& word : arguments.texts("args")) words.push_back(shell_quote(word));
  }
  if (arguments.has("stdin")) {
    const std::string input = arguments.text("stdin");
    if (access(input.c_str(), R_OK) != 0) fail_with_errno(input);
    words.push_back("<" + shell_quote(input));
  }
  return join(words, " ");
}

void change_environment(Environment& environment, const Arguments& changes) {
  for (const auto& [name, value] : changes.json().items()) {
    if (name.empty() || name.find_first_of(std::string_view("=\0", 2)) != std::string::npos)
      fail("\"{}\" cannot be the name of an environment variable.", name);
    if (value.is_null()) {
      environment.erase(name);
    } else {
      environment[name] = changes.text(name);
    }
  }
}

void map_sources(cli::Shell& shell, const Arguments& folders) {
  const auto bare = [](const std::string& path) {
    return path.substr(0, path.find_last_not_of('/') + 1);
  };
  for (const auto& [from, to] : folders.json().items())
    shell.sources().substitutions().emplace_back(bare(from), bare(folders.text(from)));
}

/// Leaves the process standing, and gives what is to be done once the client has configured it.
using Opener = std::function<void()> (*)(Session&, const Arguments&);

std::function<void()> open_program(Session& session, const Arguments& arguments) {
  engine::Debugger& debugger = session.debugger();
  debugger.open(arguments.text("program"));
  find_executable(debugger.launch_path());
  debugger.launch_settings().arguments = command_line(arguments);
  change_environment(debugger.launch_settings().environment, arguments.object("env"));
  session.setup().is_without_debugging = arguments.flag("noDebug");
  if (session.setup().is_without_debugging) return [&session] { session.stops().resume("run"); };

  if (arguments.flag("record")) session.execute_quietly("record");
  return [&session, stops_on_entry = arguments.flag("stopOnEntry")] {
    if (!stops_on_entry) return session.stops().resume("run");
    const cli::OutputCapture unheard([](cli::Stream, std::string_view) {});
    session.stops().expect_entry();
    session.stops().resume("start");
  };
}

std::function<void()> open_process(Session& session, const Arguments& arguments) {
  // What an editor's process picker gives is a string.
  const std::string id = arguments["pid"].is_string() ? arguments.text("pid")
                                                      : std::to_string(arguments.natural("pid"));
  const bool stops_on_entry = arguments.flag("stopOnEntry");
  const bool records = arguments.flag("record");
  session.execute_quietly("attach " + id);
  if (records) session.execute_quietly("record");
  return [&session, stops_on_entry] {
    if (!stops_on_entry) return session.stops().resume("continue");
    session.after_response([&session] { session.stops().show_focus("entry", "Paused on attach"); });
  };
}

std::function<void()> open_core(Session& session, const Arguments& arguments) {
  const engine::CoreStory story =
      cli::open_core(session.shell(), {arguments.text("core")}, arguments.text("program", ""));
  const engine::Thread focus = session.debugger().focus().thread();
  const auto own = std::ranges::find(story.stops, focus, &engine::Stop::thread);
  const engine::Stop fault =
      own != story.stops.end()
          ? *own
          : engine::Stop{
                .reason = engine::Stop::Reason::Signal, .thread = focus, .code = story.signal};
  return [&session, fault] {
    if (fault.code != 0) return session.stops().stopped(fault);
    session.after_response([&session] { session.stops().show_focus("entry", "Core file"); });
  };
}

void start_if_ready(Session& session) {
  Session::Setup& setup = session.setup();
  if (!setup.is_configured || !setup.start) return;
  try {
    std::exchange(setup.start, nullptr)();
  } catch (const Error&) {
    session.after_response([&session] { session.stops().terminate(); });
    throw;
  }
}

void prepare(Session& session, const Arguments& arguments, Opener open) {
  const std::string folder = arguments.text("cwd", "");
  if (!folder.empty() && chdir(folder.c_str()) != 0) fail_with_errno(folder);
  const bool is_launch = open == open_program;
  const std::string announcement = session.make_debugger(
      gpu_flags(arguments), is_launch ? std::optional(arguments.text("program")) : std::nullopt);
  if (is_launch) session.outbox().print(announcement + '\n');

  map_sources(session.shell(), arguments.object("sourceFileMap"));
  session.setup().checks = arguments["check"].is_string() ? arguments.text("check")
                           : arguments.flag("check")      ? "on"
                                                          : "";
  std::function<void()> start = open(session, arguments);
  apply_checks(session);
  session.shell().execute(arguments.texts("initCommands"));
  session.setup().start = std::move(start);
}

Json begin(Session& session, const Arguments& arguments, Opener open) {
  if (session.has_debugger()) fail("This session has a program already.");
  try {
    prepare(session, arguments, arguments.has("core") ? open_core : open);
  } catch (const std::runtime_error&) {
    if (session.has_debugger()) cli::leave_processes(session.shell());
    session.drop_debugger();
    throw;
  }
  session.breakpoints().plant_waiting();
  start_if_ready(session);
  return {};
}

Json launch(Session& session, const Arguments& arguments) {
  return begin(session, arguments, open_program);
}

Json attach(Session& session, const Arguments& arguments) {
  return begin(session, arguments, open_process);
}

Json configuration_done(Session& session, const Arguments& /*arguments*/) {
  session.setup().is_configured = true;
  start_if_ready(session);
  return {};
}

Json disconnect(Session& session, const Arguments& arguments) {
  if (session.has_process()) {
    engine::Debugger& debugger = session.debugger();
    if (!debugger.is_live() || arguments.flag("terminateDebuggee", !debugger.is_attached())) {
      debugger.kill();
    } else {
      debugger.detach();
    }
  }
  session.setup().is_over = true;
  return {};
}

}  // namespace

void apply_checks(Session& session) {
  const Session::Setup& setup = session.setup();
  const bool is_core = session.has_process() && !session.debugger().is_live();
  if (setup.is_without_debugging || is_core) return;
  const char* const by_filter = setup.stops_at_findings ? "on" : "off";
  session.shell().execute("set check " + (setup.checks.empty() ? by_filter : setup.checks));
}

std::vector<Handler> lifecycle_requests() {
  return {
      {"initialize", initialize},
      {"launch", launch, true},
      {"attach", attach, true},
      {"configurationDone", configuration_done, true},
      {"disconnect", disconnect},
      // The inbox has seen to it by now.
      {"cancel", [](Session&, const Arguments&) { return Json(); }},
  };
}

}  // namespace wavestep::dap
