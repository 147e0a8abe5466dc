#include <pwd.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/render/target_ids.h"
#include "ui/mi/commands/commands.h"
#include "ui/mi/render/frames.h"
#include "ui/mi/temporary_focus.h"

namespace wavestep::mi {
namespace {

using engine::KnownThread;

Tuple describe_thread(Interpreter& mi, const KnownThread& thread, const std::string& name) {
  Tuple fields{{"id", thread.number}, {"target-id", cli::target_id(thread)}};
  if (!name.empty()) fields.add("name", name);
  if (mi.debugger().control().is_running(thread)) return fields.add("state", "running");
  const engine::View view(mi.debugger().surroundings(), thread);
  return fields.add("frame", describe_frame(mi.shell(), view.stack(), view.frame(), {}))
      .add("state", "stopped");
}

/// All, or the one with that number.
List describe_threads(Interpreter& mi, std::optional<int64_t> number = {}) {
  engine::Debugger& debugger = mi.debugger();
  List list;
  if (!debugger.is_running()) return list;
  engine::Process& process = debugger.process();
  const engine::GpuHold snapshot(&process);
  if (number) {
    const KnownThread* thread =
        std::in_range<int>(*number) ? process.threads().find(static_cast<int>(*number)) : nullptr;
    if (thread == nullptr || !process.is_alive(*thread)) return list;
    return list.add(describe_thread(mi, *thread, cli::thread_name(process, *thread)));
  }
  cli::ThreadNames names(process);
  for (const KnownThread& thread : cli::live_threads(debugger)) {
    mi.shell().check_interrupt();
    list.add(describe_thread(mi, thread, names.of(thread)));
  }
  return list;
}

Tuple current_thread(engine::Debugger& debugger) {
  if (!debugger.is_running() || !debugger.focus().is_alive()) return {};
  return {{"current-thread-id", debugger.focus().thread().number}};
}

Tuple thread_info(Interpreter& mi, Request& request) {
  if (request.has_more())
    return {{"threads", describe_threads(mi, request.take_number("a thread"))}};
  return Tuple{{"threads", describe_threads(mi)}}.append(current_thread(mi.debugger()));
}

Tuple thread_list_ids(Interpreter& mi, Request& /*request*/) {
  const std::vector<KnownThread> threads = cli::live_threads(mi.debugger());
  Tuple ids;
  for (const KnownThread& thread : threads) ids.add("thread-id", thread.number);
  return Tuple{{"thread-ids", ids}}
      .append(current_thread(mi.debugger()))
      .add("number-of-threads", threads.size());
}

Tuple thread_select(Interpreter& mi, Request& request) {
  Request::Selection selection{.lane = request.take_number_option("-l"), .frame = 0};
  selection.thread = request.take_number("a thread");
  const TemporaryFocus kept(mi.shell(), selection, true);
  mi.notifier().accept_focus();
  return Tuple{{"new-thread-id", *selection.thread}}.append(describe_focus(mi.shell()));
}

/// The machine's processes, for a front end to offer for attaching.
List available_processes() {
  List list;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    const std::string id = entry.path().filename();
    std::string command;
    struct stat status{};
    if (!parse_decimal<pid_t>(id) || stat(entry.path().c_str(), &status) != 0 ||
        !std::getline(std::ifstream(entry.path() / "cmdline"), command)) {
      continue;
    }
    std::ranges::replace(command, '\0', ' ');
    const passwd* user = getpwuid(status.st_uid);
    list.add(Tuple{{"id", id},
                   {"type", "process"},
                   {"description", trim(command)},
                   {"user", user != nullptr ? user->pw_name : std::to_string(status.st_uid)}});
  }
  return list;
}

Tuple list_thread_groups(Interpreter& mi, Request& request) {
  if (request.take_flag("--available")) return {{"groups", available_processes()}};
  const bool recurses = request.take_number_option("--recurse").value_or(0) != 0;
  if (request.has_more()) {
    const std::string group = request.take({});
    if (group != kThreadGroup) fail("Non-existent thread group id '{}'", group);
    return {{"threads", describe_threads(mi)}};
  }
  engine::Debugger& debugger = mi.debugger();
  Tuple group{{"id", kThreadGroup}, {"type", "process"}};
  if (debugger.is_running()) group.add("pid", debugger.process().host().pid());
  if (!debugger.launch_path().empty()) group.add("executable", debugger.launch_path());
  if (recurses && debugger.is_running()) group.add("threads", describe_threads(mi));
  return {{"groups", List().add(group)}};
}

}  // namespace

std::vector<Command> thread_commands() {
  return {
      {"thread-info", thread_info},
      {"thread-list-ids", thread_list_ids},
      {"thread-select", thread_select, true},
      {"list-thread-groups", list_thread_groups},
  };
}

}  // namespace wavestep::mi
