#include <algorithm>
#include <fstream>

#include "engine/launches/places.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/graphs.h"
#include "ui/cli/render/table.h"
#include "ui/cli/terminal/console.h"

namespace wavestep::cli {
namespace {

using engine::HipLog;

std::optional<target::Dispatch> focused_dispatch(Shell& shell) {
  return shell.debugger().process().gpu().find_dispatch(
      shell.debugger().focus().thread().wave.dispatch);
}

void write_dot(Shell& shell, const std::string& path,
               std::span<const engine::GraphStatus> statuses) {
  const std::string dot = graphs_as_dot(shell, statuses);
  std::ofstream file(path);
  if (!(file << dot).flush()) fail_with_errno(path);
  say("Wrote {} graph{} to {}.", statuses.size(), statuses.size() == 1 ? "" : "s", path);
}

void info_graphs(Shell& shell, std::string_view arguments) {
  std::string path;
  const IdList wanted = arguments.starts_with('-') ? IdList() : IdList::take(shell, arguments);
  if (take_flag(arguments, "-dot")) {
    if (arguments.empty()) fail("Argument required (file to write).");
    path = path_argument(arguments);
  } else if (!trim(arguments).empty()) {
    fail("Usage: info graphs [ID...] [-dot FILE]");
  }

  engine::Debugger& debugger = shell.debugger();
  std::vector<engine::GraphStatus> statuses;
  if (debugger.is_running()) {
    statuses = engine::graph_statuses(debugger.process(), debugger.focus().thread(),
                                      [&](uint64_t number) { return wanted.has(number); });
  }
  if (statuses.empty()) {
    return say("{}",
               wanted.empty() ? "No graphs are instantiated." : "No instantiated graphs match.");
  }
  if (!path.empty()) return write_dot(shell, path, statuses);

  const std::optional<target::Dispatch> dispatch = focused_dispatch(shell);
  const auto focused = dispatch ? debugger.process().origins().of(*dispatch) : engine::Origin();
  for (const engine::GraphStatus& status : statuses) {
    if (&status != statuses.data()) say("");
    show_graph(shell, status, focused);
  }
}

/// "WHAT by hipMalloc:", and the stack of that call.
void show_site(Shell& shell, const HipLog& log, std::string_view what, uint64_t address) {
  const std::optional<HipLog::Site> site = log.site(address);
  if (!site) return;
  say("{} by {}:", what, printable(site->function));
  const std::vector<engine::Place> places =
      engine::places_of(log.program(), site->return_addresses);
  // Launch stubs and the wrappers in HIP's headers count as part of the call.
  auto place = std::ranges::find_if(places, [](const engine::Place& candidate) {
    return candidate.is_users || candidate.image == nullptr || candidate.image->is_system_library();
  });
  for (size_t level = 0; place != places.end(); ++place, ++level) {
    std::string line = place->function.empty() ? "??" : place->function;
    const bool shares_address = level != 0 && std::prev(place)->is_inlined;
    if (shell.settings().print.address && !shares_address)
      line = strfmt("{:#018x} in {}", place->address, line);
    line += " ()";
    if (place->source.file != nullptr) {
      line += strfmt(" at {}:{}", place->source.file->name, place->source.line);
    } else if (place->image != nullptr && place->image != log.program().executable()) {
      line += " from " + place->image->name;
    }
    say("#{:<2} {}", level, printable(line));
  }
}

void info_launch(Shell& shell, std::string_view arguments) {
  if (!arguments.empty()) fail("\"info launch\" takes no arguments.");
  engine::Process& process = shell.debugger().process();
  const engine::Thread& thread = shell.debugger().focus().thread();
  if (!thread.is_wave()) fail("The current thread is not a GPU wave.");
  if (thread.wave.is_stray()) fail("The GPU has not noted which dispatch this wave belongs to.");
  const target::Dispatch dispatch = process.dispatch_of(thread.wave);
  const HipLog& log = process.origins().log();
  const engine::Origin origin = process.origins().of(dispatch);
  const std::string kernel =
      printable(engine::function_name(log.program(), dispatch.entry_address));
  if (!origin.call) {
    return say("Kernel {} was not launched by any of the HIP calls on record.", kernel);
  }

  const engine::KnownThread* const caller =
      process.threads().find(engine::Thread::of_host(origin.call->thread));
  show_site(shell, log,
            strfmt("Kernel {} was launched from {}", kernel,
                   caller != nullptr ? strfmt("thread {}", caller->number)
                                     : strfmt("LWP {}, which has exited,", origin.call->thread)),
            origin.call->site);
  if (const auto text = engine::describe_graph_node(log, origin)) say("{}.", printable(*text));
  if (origin.node.value_or(0) != 0) {
    const engine::GraphNode& node = (*origin.graph)[*origin.node];
    show_site(shell, log, node.is_captured ? "The node was captured" : "The node was added",
              node.made_at);
    show_site(shell, log, "Its parameters were last set", node.updated_at);
  }
  if (origin.graph != nullptr) {
    show_site(shell, log, "The graph was instantiated", origin.graph->instantiated_at());
  }
}

void info_allocations(Shell& shell, std::string_view arguments) {
  if (!arguments.empty()) fail("\"info allocations\" takes no arguments.");
  Table table({{"Address"}, {"Size"}, {"Allocated by"}});
  if (shell.debugger().is_running()) {
    const HipLog& log = shell.debugger().process().origins().log();
    std::vector<wire::Allocation> allocations = log.allocations();
    std::ranges::sort(allocations, {}, &wire::Allocation::call);
    for (const wire::Allocation& allocation : allocations) {
      shell.check_interrupt();
      if (allocation.freed_at != 0) continue;
      table.add({strfmt("{:#018x}", allocation.address), std::to_string(allocation.size),
                 printable(engine::describe_site(log, allocation.site))});
    }
  }
  table.empty() ? say("No memory is allocated through HIP.") : table.print();
}

}  // namespace

std::vector<Command> launch_commands() {
  return {
      {"info launch", info_launch, "",
       "Show the host's stack when it launched the current wave's kernel.\n"
       "For a graph, also show where the node was captured or added.",
       "info launch"},
      {"info graphs", info_graphs, "[ID...] [-dot FILE]",
       "List the nodes and edges of instantiated graphs, and how far each launch has come.\n"
       "With -dot, write them to a file for Graphviz. In conditions, $_graph_launch and\n"
       "$_graph_node are a wave's launch and node. Both count from 1, and are 0 outside a graph.",
       "info graphs -dot graph.dot"},
      {"info allocations", info_allocations, "",
       "List the memory that the program has from HIP, oldest first, and where it asked for it.",
       "info allocations"},
  };
}

}  // namespace wavestep::cli
