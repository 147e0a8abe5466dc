#include "ui/cli/commands/breakpoint_arguments.h"
#include "ui/cli/commands/commands.h"

namespace wavestep::cli {
namespace {

using engine::BreakpointOptions;
using Kind = BreakpointOptions::Kind;

struct Event {
  Kind kind;
  const char* name;
  const char* title;
  const char* summary;
  const char* function = nullptr;  ///< From the Itanium C++ ABI.
};

constexpr Event kEvents[] = {
    {Kind::CatchThrow, "throw", "throw", "Stop at a C++ exception's throw on the host.",
     "__cxa_throw"},
    {Kind::CatchCatch, "catch", "catch", "Stop at a C++ exception's catch on the host.",
     "__cxa_begin_catch"},
    {Kind::CatchRethrow, "rethrow", "rethrow", "Stop at a C++ exception's rethrow on the host.",
     "__cxa_rethrow"},
    {Kind::CatchFork, "fork", "fork", "Stop when the process forks."},
    {Kind::CatchVfork, "vfork", "vfork", "Stop when the process calls vfork."},
    {Kind::CatchExec, "exec", "exec", "Stop when the process executes another program."},
    {Kind::CatchHipError, "hiperr", "HIP error",
     "Stop when a HIP call returns an error.\n$_hiperr is the error, also in the condition."},
    {Kind::CatchNan, "nan", "NaN",
     "Stop where a kernel is about to make a NaN from numbers.\nOne that a maths routine makes and "
     "discards does not count. It needs the virtual GPU."},
    {Kind::CatchLaunch, "launch", "launch",
     "Stop as each dispatch begins, of one kernel or of any.\nIt stops in the first wave, before "
     "any wave has got further."},
};

void set_catchpoint(Shell& shell, const Event& event, BreakpointOptions options) {
  std::optional<engine::Resolver> resolver;
  const std::string argument = options.text;
  options.kind = event.kind;
  options.text = event.name;
  if (event.kind == Kind::CatchLaunch) {
    resolver.emplace(engine::KernelSpec{argument});
    if (!argument.empty() && !allows_pending(shell, *resolver)) return;
    options.is_once_per_dispatch = true;
    options.text = argument.empty() ? "launch of any kernel" : "launch of " + argument;
  } else if (event.function != nullptr) {
    if (!argument.empty()) fail("Wavestep cannot choose exceptions by their type.");
    resolver.emplace(engine::FunctionSpec{.name = event.function});
    options.text = strfmt("exception {}", event.name);
  } else if (!argument.empty()) {
    fail("Junk at end of arguments.");
  } else if (event.kind == Kind::CatchHipError) {
    resolver.emplace(engine::HipFunctionsSpec{});
    options.text = "catch hiperr";
  } else if (event.kind == Kind::CatchNan && shell.debugger().is_live() &&
             shell.debugger().process().gpu().checks() == nullptr) {
    fail("{}", engine::kNansNeedVirtualGpu);
  }

  const engine::Breakpoint& added =
      shell.debugger().breakpoints().add(std::move(resolver), std::move(options));
  remember(shell, added);
  say("Catchpoint {} ({}{}{})", added.number, event.title, argument.empty() ? "" : " of ",
      argument);
}

Command row_for(const Event& event, bool is_temporary) {
  const bool takes_kernel = event.kind == Kind::CatchLaunch;
  const std::string name = strfmt("{} {}", is_temporary ? "tcatch" : "catch", event.name);
  return {name,
          [&event, is_temporary](Shell& shell, std::string_view arguments) {
            BreakpointOptions options = parse_options(shell, arguments);
            options.is_temporary = is_temporary;
            set_catchpoint(shell, event, std::move(options));
          },
          takes_kernel ? "[KERNEL] [if CONDITION]" : "[if CONDITION]",
          event.summary,
          takes_kernel ? name + " scale if gridDim.x > 1" : name,
          {},
          takes_kernel ? Completes::Location : Completes::Nothing};
}

}  // namespace

std::vector<Command> catchpoint_commands() {
  std::vector<Command> rows = {
      {"catch", {}, "EVENT [if CONDITION]", "Stop at an event.", "catch launch"},
      {"tcatch", {}, "EVENT [if CONDITION]", "Stop at an event, once.", "tcatch launch"},
  };
  for (const Event& event : kEvents) {
    rows.push_back(row_for(event, false));
    rows.push_back(row_for(event, true));
  }
  return rows;
}

}  // namespace wavestep::cli
