#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/gpu_objects.h"
#include "ui/cli/render/table.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

using target::Dispatch;
using target::Gpu;

template <class Object>
std::vector<Object> objects(Shell& shell, std::vector<Object> (Gpu::*list)()) {
  if (!shell.debugger().is_running()) return {};
  return (shell.debugger().process().gpu().*list)();
}

/// All its ids are zero unless a wave is in focus.
target::Wave focused_wave(Shell& shell) {
  return shell.debugger().is_running() ? shell.debugger().focus().thread().wave : target::Wave{};
}

template <class Object, class Id, class Describe>
void show_listing(Shell& shell, std::string_view arguments, const char* noun, Table table,
                  const std::vector<Object>& all, Id focused, Describe describe) {
  const IdList wanted = IdList::parse(shell, arguments);
  for (const Object& object : all) {
    if (!wanted.has(number_of(object.id))) continue;
    Cells cells{object.id == focused ? "*" : " ", std::to_string(number_of(object.id))};
    std::ranges::move(describe(object), std::back_inserter(cells));
    table.add(std::move(cells));
  }
  if (!table.empty()) return table.print();
  if (wanted.empty()) return say("No {} are currently active.", noun);
  say("No active {} match '{}'.", noun, arguments);
}

void info_agents(Shell& shell, std::string_view arguments) {
  Table table({{" "},
               {"Id"},
               {"State"},
               {"Target Id"},
               {"Architecture"},
               {"Device Name"},
               {"Cores"},
               {"Threads"},
               {"Location"}});
  show_listing(shell, arguments, "agents", std::move(table), objects(shell, &Gpu::agents),
               focused_wave(shell).agent,
               [](const target::Agent& agent) { return cells_of(agent); });
}

void info_queues(Shell& shell, std::string_view arguments) {
  Table table({{" "},
               {"Id", 4},
               {"Target Id"},
               {"Type", 12},
               {"Read", 6},
               {"Write", 6},
               {"Size", 8},
               {"Address"}});
  show_listing(shell, arguments, "queues", std::move(table), objects(shell, &Gpu::queues),
               focused_wave(shell).queue,
               [](const target::Queue& queue) { return cells_of(queue); });
}

std::string kernel_of(Shell& shell, const Dispatch& dispatch) {
  const auto symbol = shell.debugger().program().symbol_at(dispatch.entry_address);
  return symbol ? printable(symbol->name) : strfmt("{:#018x}", dispatch.entry_address);
}

void info_dispatches(Shell& shell, std::string_view arguments) {
  const bool is_full = take_flag(arguments, "-full");
  std::vector<Table::Column> columns{{" "},    {"Id", 4},     {"Target Id"},
                                     {"Grid"}, {"Workgroup"}, {"Fence"}};
  if (is_full) {
    columns.insert(
        columns.end(),
        {{"Address Spaces"}, {"Kernel Descriptor"}, {"Kernel Args"}, {"Completion Signal"}});
  }
  columns.push_back({"Kernel Function"});

  const auto describe = [&](const Dispatch& dispatch) {
    Cells cells = cells_of(dispatch, is_full);
    cells.push_back(kernel_of(shell, dispatch));
    return cells;
  };
  show_listing(shell, arguments, "dispatches", Table(columns), objects(shell, &Gpu::dispatches),
               focused_wave(shell).dispatch, describe);
}

struct Searchable {
  std::string owner;
  const char* field;
  std::string text;
};

void show_matches(std::string_view pattern, const char* noun, const std::vector<Searchable>& all) {
  if (pattern.empty()) fail("Command requires an argument.");
  const auto matches = regex_argument(pattern);
  bool has_any = false;
  for (const auto& [owner, field, text] : all) {
    if (!matches(text)) continue;
    say("{} has {} '{}'", owner, field, text);
    has_any = true;
  }
  if (!has_any) say("No {} match '{}'", noun, pattern);
}

void queue_find(Shell& shell, std::string_view arguments) {
  std::vector<Searchable> all;
  for (const target::Queue& queue : objects(shell, &Gpu::queues)) {
    all.push_back({strfmt("Queue {}", number_of(queue.id)), "Target Id", target_id(queue)});
  }
  show_matches(arguments, "queues", all);
}

void dispatch_find(Shell& shell, std::string_view arguments) {
  std::vector<Searchable> all;
  for (const Dispatch& dispatch : objects(shell, &Gpu::dispatches)) {
    const std::string owner = strfmt("Dispatch {}", number_of(dispatch.id));
    all.push_back({owner, "Target Id", target_id(dispatch)});
    all.push_back({owner, "Kernel Function", kernel_of(shell, dispatch)});
  }
  show_matches(arguments, "dispatches", all);
}

}  // namespace

std::vector<Command> gpu_commands() {
  return {
      {"info agents", info_agents, "[ID...]", "List the GPUs.", "info agents"},
      {"info queues", info_queues, "[ID...]", "List the GPU's queues.", "info queues 1-2"},
      {"info dispatches", info_dispatches, "[-full] [ID...]",
       "List the kernel launches that are running.\nThe grid is in work-items.",
       "info dispatches -full"},
      {"queue", {}, "find REGEXP", "Commands about queues.", "queue find QID 0"},
      {"queue find", queue_find, "REGEXP", "Find queues by target id.", "queue find QID 0"},
      {"dispatch", {}, "find REGEXP", "Commands about dispatches.", "dispatch find scale"},
      {"dispatch find", dispatch_find, "REGEXP", "Find dispatches by target id or kernel.",
       "dispatch find scale"},
  };
}

}  // namespace wavestep::cli
