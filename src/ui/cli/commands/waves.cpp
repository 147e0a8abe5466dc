#include "engine/inspect/whereabouts.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/ranges.h"
#include "ui/cli/render/table.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

void info_waves(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  if (!arguments.empty()) fail("\"info waves\" takes no arguments.");
  if (!debugger.is_running()) return say("No waves are currently active.");
  engine::Process& process = debugger.process();
  const engine::GpuHold snapshot(&process);
  const std::vector<engine::WaveGroup> groups = engine::group_waves(
      debugger.surroundings(), debugger.control(), [&] { shell.check_interrupt(); });
  if (groups.empty()) return say("No waves are currently active.");

  Table table({{" "}, {"Waves"}, {"Threads"}, {"Dispatch"}, {"Blocks"}, {"State"}, {"Where"}});
  for (const engine::WaveGroup& group : groups) {
    std::vector<int> threads;
    std::vector<target::Dim3> blocks;
    bool has_focus = false;
    for (const engine::KnownThread& wave : group.waves) {
      threads.push_back(wave.number);
      blocks.push_back(wave.wave.workgroup);
      has_focus |= wave == debugger.focus().thread();
    }
    const engine::KnownThread& first = group.waves.front();
    const bool is_stray = first.wave.is_stray();
    table.add({has_focus ? "*" : " ", std::to_string(threads.size()), number_ranges(threads),
               is_stray ? "?"
                        : strfmt("{} \"{}\"", number_of(first.wave.dispatch),
                                 thread_name(process, first)),
               is_stray ? "?" : block_ranges(blocks), std::string(name_of(group.state)),
               printable(group.place())});
  }
  table.print();
}

}  // namespace

std::vector<Command> wave_commands() {
  return {{"info waves", info_waves, "", "Group all waves by the line that they are at.",
           "info waves"}};
}

}  // namespace wavestep::cli
