#include "engine/inspect/accessor.h"
#include "engine/inspect/rejoin.h"
#include "engine/inspect/whereabouts.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/frames.h"
#include "ui/cli/render/table.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

using engine::KnownThread;
using engine::LaneStates;

KnownThread focused_wave(Shell& shell) {
  shell.frame_view("No thread selected.");
  const KnownThread& thread = shell.debugger().focus().thread();
  if (!thread.is_wave()) fail("The selected thread is a host thread, which has no lanes.");
  return thread;
}

/// Takes a flag from `arguments`, if one is there. Without one, it is the lanes that are used.
LaneMask take_filter(const LaneStates& states, std::string_view& arguments) {
  if (take_flag(arguments, "-all")) return states.all;
  if (take_flag(arguments, "-active")) return states.active;
  if (take_flag(arguments, "-inactive")) return states.used & ~states.active;
  return states.used;
}

Table lane_table() { return Table({{" "}, {"Id", 4}, {"State"}, {"Target Id"}, {"Frame"}}); }

void info_running_lanes(Shell& shell, std::string_view arguments) {
  engine::Process& process = shell.debugger().process();
  const KnownThread& wave = shell.debugger().focus().thread();
  const engine::GpuHold snapshot(&process);
  const LaneStates states(process, wave);
  const LaneMask shown = take_filter(states, arguments);
  const IdList wanted = IdList::parse(shell, arguments);
  Table table = lane_table();
  for_each_lane(shown, [&](unsigned lane) {
    if (!wanted.has(lane)) return;
    table.add({lane == wave.lane ? "*" : " ", std::to_string(lane),
               has_lane(states.used, lane) ? "R" : "U", lane_id(process, wave.wave, lane),
               "(running)"});
  });
  table.print();
}

void info_lanes(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  if (debugger.is_running() && debugger.focus().thread().is_wave() &&
      debugger.focus().is_running()) {
    return info_running_lanes(shell, arguments);
  }
  KnownThread wave = focused_wave(shell);
  const LaneStates states(debugger.process(), wave);
  const LaneMask shown = take_filter(states, arguments);
  const IdList wanted = IdList::parse(shell, arguments);

  const auto rejoins =
      engine::rejoin_lines(debugger.process(), wave.wave, shown & states.used & ~states.active);

  Table table = lane_table();
  for_each_lane(shown, [&, focused = wave.lane](unsigned lane) {
    if (!wanted.has(lane)) return;
    const bool is_used = has_lane(states.used, lane);
    const bool is_active = has_lane(states.active, lane);
    std::string frame = is_used ? "(inactive)" : "(unused)";
    if (is_active) {
      wave.lane = lane;
      const engine::View view(debugger.surroundings(), wave);
      frame = describe_frame(shell, view.stack(), view.frame());
    } else if (const auto rejoin = rejoins.find(lane); rejoin != rejoins.end()) {
      frame += strfmt(" until {}:{}", printable(rejoin->second.file->name), rejoin->second.line);
    }
    table.add({lane == focused ? "*" : " ", std::to_string(lane),
               is_active ? "A"
               : is_used ? "I"
                         : "U",
               lane_id(debugger.process(), wave.wave, lane), frame});
  });
  if (table.empty())
    return say("No lanes{}.", wanted.empty() ? "" : strfmt(" match '{}'", arguments));
  table.print();
}

void lane(Shell& shell, std::string_view arguments) {
  const KnownThread wave = focused_wave(shell);
  if (arguments.empty()) {
    return say("[Current lane is {}, thread {} ({})]", wave.lane, wave.number,
               lane_id(shell.debugger().process(), wave.wave, wave.lane));
  }
  const int64_t number = shell.evaluate_integer(arguments);
  if (number < 0 || std::cmp_greater_equal(number, wave.wave.lane_count))
    fail("Lane {} does not exist on this thread.", number);
  shell.debugger().focus().select_lane(number);
  show_new_focus(shell);
}

void lane_apply(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  const KnownThread wave = focused_wave(shell);
  const std::string all = strfmt("0-{}", wave.wave.lane_count - 1);
  const IdList list =
      take_flag(arguments, "all") ? IdList::parse(shell, all) : IdList::take(shell, arguments);
  if (list.empty()) fail("Please specify a lane ID list");
  const LaneMask chosen = take_filter(LaneStates(debugger.process(), wave), arguments);
  const AppliedCommand command = AppliedCommand::parse(arguments, "lane apply");

  const SavedFocus saved(debugger);
  for (const unsigned lane : list.ids()) {
    if (!debugger.is_running() || !debugger.process().is_alive(wave)) break;
    if (lane >= wave.wave.lane_count) {
      write_error(strfmt("warning: Lane {} does not exist on this thread.", lane));
    } else if (has_lane(chosen, lane)) {
      debugger.focus().select_thread(wave);
      debugger.focus().select_lane(lane);
      command.run(shell,
                  strfmt("Lane {} ({})", lane, lane_id(debugger.process(), wave.wave, lane)));
    }
  }
}

/// "X", "X,Y" or "X,Y,Z", with or without parentheses and blanks.
target::Dim3 coordinates(Shell& shell, std::string_view text) {
  text = trim(text);
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  const engine::View view = shell.debugger().view();
  const std::vector<values::Expression> parts =
      values::Expression::parse_list(text, view.context());
  target::Dim3 position{};
  if (parts.empty() || parts.size() > position.size())
    fail("Expected one to three coordinates: X,Y,Z.");
  for (size_t axis = 0; axis < parts.size(); ++axis) {
    const int64_t value = values::to_integer(parts[axis].evaluate(view.context()), view.context());
    if (!std::in_range<uint32_t>(value)) fail("{} is not a coordinate.", value);
    position[axis] = value;
  }
  return position;
}

void focus(Shell& shell, std::string_view arguments) {
  engine::Debugger& debugger = shell.debugger();
  const KnownThread& current = debugger.focus().thread();
  if (arguments.empty()) return shell.execute("thread");

  target::Dim3 block = current.wave.workgroup;
  target::Dim3 item{};
  if (take_flag(arguments, "block")) {
    const size_t end = std::min(arguments.find(" thread "), arguments.size());
    block = coordinates(shell, arguments.substr(0, end));
    arguments = trim(arguments.substr(end));
  }
  if (take_flag(arguments, "thread")) {
    item = coordinates(shell, arguments);
  } else if (!arguments.empty()) {
    fail("Usage: focus [block X,Y,Z] [thread X,Y,Z]");
  }
  debugger.focus().select_work_item(block, item);
  show_new_focus(shell);
}

}  // namespace

void print_across_lanes(Shell& shell, std::string_view expression,
                        const values::PrintOptions& options) {
  engine::Debugger& debugger = shell.debugger();
  KnownThread wave = focused_wave(shell);
  const auto parsed = values::Expression::parse(expression, debugger.view().context());
  parsed.type(debugger.view().context());

  std::vector<std::pair<LaneMask, std::string>> runs;
  for_each_lane(LaneStates(debugger.process(), wave).used, [&](unsigned lane) {
    wave.lane = lane;
    const engine::View view(debugger.surroundings(), wave, debugger.focus().level());
    std::string text;
    try {
      text = values::format_value(parsed.evaluate(view.context()), view.context(), options,
                                  values::Style::Listing);
    } catch (const Error& error) {
      text = strfmt("<error: {}>", error.what());
    }
    if (runs.empty() || runs.back().second != text) runs.emplace_back(0, std::move(text));
    runs.back().first |= lane_bit(lane);
  });
  for (const auto& [lanes, text] : runs) {
    say("{} {}: {}", std::has_single_bit(lanes) ? "lane" : "lanes", engine::lane_ranges(lanes),
        text);
  }
}

std::vector<Command> lane_commands() {
  return {
      {"info lanes", info_lanes, "[-all | -active | -inactive] [LANE...]",
       "List the lanes of the selected wave.", "info lanes -active"},
      {"lane", lane, "[LANE]", "Select a lane of the wave, or say which is selected.", "lane 5"},
      {"lane apply", lane_apply,
       "LANE... | all [-all | -active | -inactive] [-q] [-c] [-s] COMMAND",
       "Run a command in several lanes.", "lane apply 0-3 print i"},
      {"focus", focus, "[block X,Y,Z] [thread X,Y,Z]",
       "Select a work-item by its blockIdx and threadIdx.\nCoordinates that are left out are 0; "
       "without \"block\" it is the selected one.",
       "focus block 2 thread 68"},
  };
}

}  // namespace wavestep::cli
