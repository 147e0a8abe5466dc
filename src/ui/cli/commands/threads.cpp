#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/frames.h"
#include "ui/cli/render/table.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

using engine::KnownThread;

std::string named_id(const KnownThread& thread, const std::string& name) {
  return name.empty() ? target_id(thread) : strfmt("{} \"{}\"", target_id(thread), name);
}

std::string where_is(Shell& shell, const KnownThread& thread) {
  if (shell.debugger().control().is_running(thread)) return "(running)";
  const engine::View view(shell.debugger().surroundings(), thread);
  return describe_frame(shell, view.stack(), view.frame());
}

void info_threads(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  const IdList wanted = IdList::parse(shell, arguments);
  Table table({{" "}, {"Id", 4}, {"Target Id"}, {"Frame"}});
  const engine::GpuHold snapshot(debugger.is_running() ? &debugger.process() : nullptr);
  std::optional<ThreadNames> names;
  if (debugger.is_running()) names.emplace(debugger.process());
  for (const KnownThread& thread : live_threads(debugger)) {
    if (!wanted.has(thread.number)) continue;
    shell.check_interrupt();
    table.add({thread == debugger.focus().thread() ? "*" : " ", std::to_string(thread.number),
               named_id(thread, names->of(thread)), where_is(shell, thread)});
  }
  if (table.empty())
    return say("No threads{}.", wanted.empty() ? "" : strfmt(" match '{}'", arguments));
  table.print();
  if (wanted.empty() && !debugger.focus().is_alive()) {
    say("\nThe current thread <Thread ID {}> has terminated.  See `help thread'.",
        debugger.focus().thread().number);
  }
}

void thread(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  if (arguments.empty()) {
    if (!debugger.is_running()) fail("No thread selected");
    return say("[Current thread is {}{}]",
               focus_description(debugger.process(), debugger.focus().thread()),
               debugger.focus().is_alive() ? "" : " (exited)");
  }
  if (arguments.starts_with("1.")) arguments.remove_prefix(2);
  const int64_t number = shell.evaluate_integer(arguments);
  const std::vector<KnownThread> threads = live_threads(debugger);
  const auto found = std::ranges::find(threads, number, &KnownThread::number);
  if (found == threads.end()) fail("Unknown thread {}.", number);
  debugger.focus().select_thread(*found);
  show_new_focus(shell);
}

void thread_apply(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  std::vector<KnownThread> threads = live_threads(debugger);
  if (take_flag(arguments, "all")) {
    if (!take_flag(arguments, "-ascending")) std::ranges::reverse(threads);
  } else {
    const IdList list = IdList::take(shell, arguments);
    if (list.empty()) fail("Please specify a thread ID list");
    const std::vector<KnownThread> all = std::exchange(threads, {});
    for (const int number : list.ids()) {
      const auto found = std::ranges::lower_bound(all, number, {}, &KnownThread::number);
      if (found != all.end() && found->number == number) {
        threads.push_back(*found);
      } else {
        write_error(strfmt("warning: Unknown thread {}", number));
      }
    }
  }
  const AppliedCommand command = AppliedCommand::parse(arguments, "thread apply");
  if (threads.empty()) return;

  const SavedFocus saved(debugger);
  for (const KnownThread& thread : threads) {
    if (!debugger.is_running() || !debugger.process().is_alive(thread)) continue;
    debugger.focus().select_thread(thread);
    command.run(shell, strfmt("Thread {} ({})", thread.number,
                              named_id(thread, thread_name(debugger.process(), thread))));
  }
}

void thread_find(Shell& shell, std::string_view arguments) {
  if (arguments.empty()) fail("Command requires an argument.");
  const auto matches = regex_argument(arguments);
  size_t count = 0;
  const auto test = [&](const std::string& who, const char* what, const std::string& text) {
    if (!matches(text)) return;
    say("{} has {} '{}'", who, what, text);
    ++count;
  };
  engine::Debugger& debugger = shell.debugger();
  const engine::GpuHold snapshot(debugger.is_running() ? &debugger.process() : nullptr);
  for (const KnownThread& thread : live_threads(debugger)) {
    shell.check_interrupt();
    engine::Process& process = debugger.process();
    const std::string who = strfmt("Thread {}", thread.number);
    test(who, "target name", thread_name(process, thread));
    test(who, "target id", target_id(thread));
    const unsigned lanes = thread.is_wave() ? process.geometry_of(thread.wave).used_lanes() : 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      test(strfmt("{}, lane {}", who, lane), "target id", lane_id(process, thread.wave, lane));
    }
  }
  if (count == 0) say("No threads match '{}'", arguments);
}

}  // namespace

std::vector<Command> thread_commands() {
  return {
      {"info threads",
       info_threads,
       "[ID...]",
       "List host threads and waves.",
       "info threads 5-8",
       {"th"}},
      {"thread",
       thread,
       "[ID]",
       "Select a host thread or a wave, or say which is selected.",
       "thread 7",
       {"t"}},
      {"thread apply", thread_apply, "ID... | all [-ascending] [-q] [-c] [-s] COMMAND",
       "Run a command in several threads.\n-q leaves out headings, -c goes on after errors, -s "
       "also hides them.",
       "thread apply all -q -s print blockIdx"},
      {"thread find", thread_find, "REGEXP", "Find threads and lanes by name or target id.",
       "thread find scale"},
  };
}

}  // namespace wavestep::cli
