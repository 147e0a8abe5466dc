#include "engine/inspect/whereabouts.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/render/gpu_objects.h"
#include "ui/cli/render/target_ids.h"
#include "ui/mi/commands/commands.h"
#include "ui/mi/render/frames.h"

// ROCgdb's additions to the protocol.

namespace wavestep::mi {
namespace {

using target::Gpu;

template <class Id>
std::string qualified(Id id) {
  return strfmt("1.{}", cli::number_of(id));
}

cli::IdList take_ids(Interpreter& mi, Request& request) {
  const std::string list = join(request.take_all(), " ");
  std::string numbers;
  for (std::string_view rest = list; !rest.empty();) {
    const std::string_view id = take_word(rest);
    numbers += strfmt("{} ", id.substr(id.starts_with("1.") ? 2 : 0));
  }
  return cli::IdList::parse(mi.shell(), trim(numbers));
}

cli::Cells columns_of(const target::Agent& agent) { return cli::cells_of(agent); }

cli::Cells columns_of(const target::Queue& queue) { return cli::cells_of(queue); }

cli::Cells columns_of(const target::Dispatch& dispatch) {
  cli::Cells cells = cli::cells_of(dispatch, true);
  cells.push_back(padded({dispatch.entry_address}));
  return cells;
}

template <class Object, class Id>
Command::Handler listing(const char* plural, const char* current,
                         std::vector<Object> (Gpu::*list)(), Id target::Wave::* of_wave,
                         const std::vector<const char*>& names) {
  return [=](Interpreter& mi, Request& request) -> Tuple {
    engine::Debugger& debugger = mi.debugger();
    const cli::IdList wanted = take_ids(mi, request);
    List rows;
    if (!debugger.is_running()) return {{plural, rows}};
    for (const Object& object : (debugger.process().gpu().*list)()) {
      if (!wanted.has(cli::number_of(object.id))) continue;
      Tuple row{{"id", qualified(object.id)}};
      for (size_t column = 0; const std::string& cell : columns_of(object)) {
        row.add(names.at(column++), cell);
      }
      rows.add(row);
    }
    Tuple results{{plural, rows}};
    if (const engine::Thread& focused = debugger.focus().thread();
        wanted.empty() && focused.is_wave()) {
      results.add(current, qualified(focused.wave.*of_wave));
    }
    return results;
  };
}

Tuple lane_info(Interpreter& mi, Request& request) {
  engine::Debugger& debugger = mi.debugger();
  const cli::IdList wanted = take_ids(mi, request);
  if (!debugger.is_running()) fail("No thread selected.");
  engine::Process& process = debugger.process();
  const engine::GpuHold snapshot(&process);
  if (!debugger.focus().is_alive()) fail("No thread selected.");
  engine::KnownThread wave = debugger.focus().thread();
  List lanes;
  if (!wave.is_wave()) return {{"lanes", lanes}};

  const engine::LaneStates states(process, wave);
  for_each_lane(states.all, [&](unsigned lane) {
    if (!wanted.has(lane)) return;
    const std::string_view state = !has_lane(states.used, lane)    ? "U"
                                   : debugger.focus().is_running() ? "R"
                                   : has_lane(states.active, lane) ? "A"
                                                                   : "I";
    Tuple fields{
        {"id", lane}, {"state", state}, {"target-id", cli::lane_id(process, wave.wave, lane)}};
    if (state == "A") {
      wave.lane = lane;
      const engine::View view(debugger.surroundings(), wave);
      fields.add("frame", describe_frame(mi.shell(), view.stack(), view.frame(), {}));
    }
    lanes.add(fields);
  });
  return {{"lanes", lanes}};
}

}  // namespace

std::vector<Command> gpu_commands() {
  using target::Wave;
  return {
      {"agent-info",
       listing("agents", "current-agent-id", &Gpu::agents, &Wave::agent,
               {"state", "target-id", "architecture", "name", "cores", "threads", "location"})},
      {"queue-info", listing("queues", "current-queue-id", &Gpu::queues, &Wave::queue,
                             {"target-id", "type", "read", "write", "size", "addr"})},
      {"dispatch-info",
       listing("dispatches", "current-dispatch-id", &Gpu::dispatches, &Wave::dispatch,
               {"target-id", "grid", "workgroup", "fence", "address-spaces", "kernel-desc",
                "kernel-args", "completion", "kernel-function"})},
      {"lane-info", lane_info},
  };
}

}  // namespace wavestep::mi
