#include "support/text.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/ranges.h"
#include "ui/cli/render/table.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

/// The waves of one dispatch that are at one of the user's lines, in one state.
struct Group {
  std::string kernel;
  std::vector<int> threads;
  std::vector<target::Dim3> blocks;
  bool has_focus = false;
};

struct Whereabouts {
  target::DispatchId dispatch{};
  std::string state;
  std::string place;

  auto operator<=>(const Whereabouts&) const = default;
};

Whereabouts whereabouts_of(engine::Debugger& debugger, const engine::KnownThread& wave) {
  const engine::View view(debugger.surroundings(), wave);
  const engine::Frame& frame = engine::users_frame(view.stack());
  const auto& [file, line] = frame.source;
  return {
      wave.wave.dispatch,
      debugger.process().gpu().waits_at_barrier(wave.wave.id) ? "at barrier"
      : debugger.control().is_running(wave)                   ? "running"
                                                              : "stopped",
      printable(file != nullptr && line != 0 ? strfmt("{} at {}:{}", frame.name(), file->name, line)
                                             : strfmt("{:#x} in {}", frame.pc(), frame.name()))};
}

void info_waves(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  if (!arguments.empty()) fail("\"info waves\" takes no arguments.");
  if (!debugger.is_running()) return say("No waves are currently active.");
  engine::Process& process = debugger.process();
  const engine::GpuHold snapshot(&process);
  process.refresh_threads();

  std::map<Whereabouts, Group> groups;
  for (const auto& [number, thread] : process.threads().by_number()) {
    if (!thread.is_wave()) continue;
    shell.check_interrupt();
    Group& group = groups[whereabouts_of(debugger, thread)];
    if (group.threads.empty()) group.kernel = thread_name(process, thread);
    group.threads.push_back(number);
    group.blocks.push_back(thread.wave.workgroup);
    group.has_focus |= thread == debugger.focus().thread();
  }
  if (groups.empty()) return say("No waves are currently active.");

  std::vector<const decltype(groups)::value_type*> order;
  order.reserve(groups.size());
  for (const auto& entry : groups) order.push_back(&entry);
  std::ranges::sort(order, {}, [](const auto* entry) { return entry->second.threads.front(); });

  Table table({{" "}, {"Waves"}, {"Threads"}, {"Dispatch"}, {"Blocks"}, {"State"}, {"Where"}});
  for (const auto* entry : order) {
    const auto& [where, group] = *entry;
    table.add({group.has_focus ? "*" : " ", std::to_string(group.threads.size()),
               number_ranges(group.threads),
               strfmt("{} \"{}\"", number_of(where.dispatch), group.kernel),
               block_ranges(group.blocks), where.state, where.place});
  }
  table.print();
}

}  // namespace

std::vector<Command> wave_commands() {
  return {{"info waves", info_waves, "", "Group all waves by the line that they are at.",
           "info waves"}};
}

}  // namespace wavestep::cli
