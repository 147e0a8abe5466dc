// Wavestep's own requests, which the extension's panel draws from. docs/editors.md describes them.

#include <algorithm>
#include <bit>

#include "engine/inspect/buffer.h"
#include "engine/inspect/rejoin.h"
#include "engine/inspect/variables.h"
#include "engine/inspect/whereabouts.h"
#include "engine/launches/graph_status.h"
#include "engine/launches/places.h"
#include "support/text.h"
#include "ui/cli/render/graphs.h"
#include "ui/dap/base64.h"
#include "ui/dap/requests/requests.h"
#include "values/expression.h"

namespace wavestep::dap {
namespace {

using engine::KnownThread;
using engine::WaveGroup;

KnownThread stopped_thread(Session& session, const Arguments& arguments) {
  const KnownThread thread = arguments.has("threadId")
                                 ? session.thread(arguments.natural("threadId"))
                                 : session.debugger().focus().thread();
  if (session.debugger().control().is_running(thread)) throw NotStopped();
  return thread;
}

/// The lines at which waves and lanes are. Both refer to them by their indexes.
class Places {
 public:
  explicit Places(Session& session) : session_(session) {}

  size_t index_of(const WaveGroup& group) {
    return index_of(group.source, group.place(), group.state == WaveGroup::State::AtBarrier);
  }

  size_t index_of(const symbols::SourceLine& source, std::string label, bool is_at_barrier) {
    Json place = {{"atBarrier", is_at_barrier}};
    if (source.file != nullptr) {
      label =
          strfmt("{}:{}", source.file->name.substr(source.file->name.rfind('/') + 1), source.line);
      const cli::SourceViewer::Text* text = session_.shell().sources().text_of(*source.file);
      if (text != nullptr && source.line - 1 < text->lines.size()) {
        place.update({{"source", session_.client().describe(session_.shell(), source.file)},
                      {"line", session_.client().clients_line(source.line)},
                      {"text", trim(text->lines[source.line - 1])}});
      }
    }
    place["label"] = cli::printable(label);
    const size_t index = std::ranges::find(all_, place) - all_.begin();
    if (index == all_.size()) all_.push_back(std::move(place));
    return index;
  }

  const std::vector<Json>& all() const { return all_; }

 private:
  Session& session_;
  std::vector<Json> all_;
};

Json describe_lanes(engine::Process& process, const KnownThread& wave, size_t own_place,
                    Places& places) {
  const engine::LaneStates states(process, wave);
  const engine::WaveGeometry geometry = process.geometry_of(wave.wave);
  const auto rejoins = engine::rejoin_lines(process, wave.wave, states.used & ~states.active);
  Json lanes = Json::array();
  for_each_lane(states.used, [&](unsigned number) {
    Json lane = {{"thread", geometry.position_of(number)},
                 {"active", has_lane(states.active, number)}};
    if (has_lane(states.active, number)) {
      lane["place"] = own_place;
    } else if (const auto rejoin = rejoins.find(number); rejoin != rejoins.end()) {
      lane["place"] = places.index_of(rejoin->second, {}, false);
    }
    lanes.push_back(std::move(lane));
  });
  return lanes;
}

Json grid(Session& session, const Arguments& arguments) {
  const KnownThread focus = stopped_thread(session, arguments);
  engine::Debugger& debugger = session.debugger();
  engine::Process& process = debugger.process();
  const engine::GpuHold snapshot(&process);
  const std::vector<WaveGroup> groups =
      engine::group_waves(debugger.surroundings(), debugger.control(), [] {});

  Places places(session);
  Json body = {{"dispatches", Json::array()}};
  for (const target::Dispatch& dispatch : process.gpu().dispatches()) {
    if (dispatch.belongs_to_runtime) continue;
    Json waves = Json::array();
    for (const WaveGroup& group : groups) {
      if (group.waves.front().wave.dispatch != dispatch.id) continue;
      const size_t place = places.index_of(group);
      for (const KnownThread& wave : group.waves) {
        waves.push_back({{"threadId", wave.number},
                         {"block", wave.wave.workgroup},
                         {"index", wave.wave.index_in_workgroup},
                         {"place", place}});
        if (wave != focus) continue;
        body["focus"] = {{"threadId", wave.number},
                         {"lane", focus.lane},
                         {"lanes", describe_lanes(process, wave, place, places)}};
      }
    }
    body["dispatches"].push_back({{"id", static_cast<uint64_t>(dispatch.id)},
                                  {"kernel", cli::printable(engine::function_name(
                                                 process.program(), dispatch.entry_address))},
                                  {"gridDim", engine::workgroup_counts(dispatch)},
                                  {"blockDim", dispatch.workgroup},
                                  {"waves", std::move(waves)}});
  }
  body["places"] = places.all();
  return body;
}

target::Dim3 position(const Arguments& arguments, const std::string& name) {
  const std::vector<int> numbers = arguments.naturals(name);
  target::Dim3 result{};
  if (numbers.size() > result.size()) fail("\"{}\" takes at most three coordinates.", name);
  std::ranges::copy(numbers, result.begin());
  return result;
}

Json focus(Session& session, const Arguments& arguments) {
  engine::Focus& focus = session.debugger().focus();
  focus.select_thread(stopped_thread(session, arguments));
  if (arguments.has("block")) {
    focus.select_work_item(position(arguments, "block"), position(arguments, "thread"));
  } else if (arguments.has("lane")) {
    focus.select_lane(arguments.natural("lane"));
  } else if (focus.thread().is_wave()) {
    // An inactive lane is not at the line that the wave was chosen for.
    const auto active = session.debugger().process().active_lanes(focus.thread());
    if (active != 0 && !has_lane(active, focus.thread().lane))
      focus.select_lane(std::countr_zero(active));
  }
  session.after_response([&session] { session.stops().show_focus("focus", "Paused"); });
  return {{"threadId", focus.thread().number}, {"lane", focus.thread().lane}};
}

/// "blockIdx.x == 3 && ...", for a position that has to lie within `extent`.
std::string condition_for(std::string_view name, const target::Dim3& at,
                          const target::Dim3& extent) {
  if (!std::ranges::equal(at, extent, std::less())) {
    fail("{} {} is outside {}.", name, engine::describe_triple(at),
         engine::describe_triple(extent));
  }
  return strfmt("{0}.x == {1} && {0}.y == {2} && {0}.z == {3}", name, at[0], at[1], at[2]);
}

/// For a work-item that is not on the GPU yet.
Json run_to_work_item(Session& session, const Arguments& arguments) {
  const KnownThread wave = stopped_thread(session, arguments);
  if (!wave.is_wave()) fail("Select a wave of the kernel first.");
  engine::Debugger& debugger = session.debugger();
  const target::Dispatch dispatch = debugger.process().dispatch_of(wave.wave);
  const std::string condition =
      condition_for("blockIdx", position(arguments, "block"), engine::workgroup_counts(dispatch)) +
      " && " + condition_for("threadIdx", position(arguments, "thread"), dispatch.workgroup);

  const engine::View view = session.view({wave});
  const engine::Frame& frame = engine::users_frame(view.stack());
  engine::LocationSpec place = engine::address_spec(debugger.program(), frame.pc());
  if (frame.level != 0) place = engine::LineSpec{frame.source.file->path, frame.source.line};
  engine::BreakpointTable& table = debugger.breakpoints();
  const int goal =
      table.add(engine::Resolver(place), {.is_temporary = true, .condition = condition}).number;

  // Thousands of other waves may be waiting at those.
  std::vector<int> muted;
  for (const auto& [number, breakpoint] : table.all()) {
    if (breakpoint.is_enabled && number != goal) muted.push_back(number);
  }
  for (const int number : muted) table.set_enabled(number, false);
  const auto restore = [&table, goal, muted] {
    if (table.all().contains(goal)) table.remove(goal);
    for (const int number : muted) {
      if (table.all().contains(number)) table.set_enabled(number, true);
    }
  };
  try {
    session.execute_quietly(session.is_non_stop() ? "continue -a" : "continue");
  } catch (const Error&) {
    restore();
    throw;
  }
  session.stops().at_next_stop(restore);
  return {};
}

Json graphs(Session& session, const Arguments& arguments) {
  constexpr size_t kMostGraphs = 8;
  constexpr engine::NodeNumber kMostNodes = 1000;
  const KnownThread focus = stopped_thread(session, arguments);
  engine::Process& process = session.debugger().process();
  const engine::Origin origin =
      focus.is_wave() ? process.origins().of(process.dispatch_of(focus.wave)) : engine::Origin();
  const auto has_focus = [&](const engine::GraphStatus& status) {
    return origin.graph != nullptr && origin.graph->number() == status.graph->number();
  };
  std::vector<engine::GraphStatus> statuses =
      engine::graph_statuses(process, focus, [](uint64_t) { return true; });
  std::ranges::sort(statuses, {}, [&](const engine::GraphStatus& status) {
    return std::tuple(!has_focus(status), !status.launch, status.graph->number());
  });

  Json list = Json::array();
  for (const engine::GraphStatus& status : statuses) {
    if (list.size() == kMostGraphs) break;
    const engine::Graph& graph = *status.graph;
    // Of a long graph, the part that is running.
    const engine::NodeNumbers& sorted = graph.sorted();
    const auto running = std::ranges::find_if(sorted, [&](engine::NodeNumber number) {
      return !status.states.empty() && status.states[number] == engine::NodeState::Running;
    });
    const size_t middle = running != sorted.end() ? running - sorted.begin() : 0;
    const size_t end =
        std::min(sorted.size(), std::max<size_t>(middle + kMostNodes / 2, kMostNodes));
    Json nodes = Json::array();
    for (size_t i = end - std::min<size_t>(end, kMostNodes); i < end; ++i) {
      const cli::NodeText text = cli::describe_node(session.shell(), status, sorted[i]);
      nodes.push_back({{"id", sorted[i]},
                       {"kind", text.kind},
                       {"state", text.state},
                       {"operation", cli::printable(text.operation)},
                       {"origin", cli::printable(text.origin)},
                       {"after", graph[sorted[i]].before},
                       {"hasFocus", has_focus(status) && origin.node == sorted[i]}});
    }
    list.push_back(
        {{"id", graph.number()},
         {"heading", cli::printable(join(cli::graph_heading(session.shell(), status), " "))},
         {"size", graph.size()},
         {"nodes", std::move(nodes)}});
  }
  return {{"graphs", std::move(list)}, {"total", statuses.size()}};
}

Json buffer_names(Session& session, const Arguments& arguments) {
  const engine::View view = session.view(session.frame_of(arguments));
  Json names = Json::array();
  if (!view.has_frame()) return {{"names", names}};
  for (const auto& variables :
       {engine::parameters_of(view.frame()), engine::locals_of(view.frame())}) {
    for (const symbols::Variable* variable : variables) {
      try {
        engine::read_buffer(variable->name, session.debugger().surroundings(), view, 1);
        names.push_back(variable->name);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): most variables are no buffers.
      }
    }
  }
  return {{"names", names}};
}

Json buffer(Session& session, const Arguments& arguments) {
  constexpr uint64_t kMostNumbers = 1 << 20;
  const std::string expression = arguments.text("expression");
  const engine::View view = session.view(session.frame_of(arguments));
  // The panel asks again at every stop.
  if (values::Expression::parse(expression, view.context()).has_effects())
    fail("The expression for a buffer may neither assign nor call.");
  const engine::Buffer read =
      engine::read_buffer(expression, session.debugger().surroundings(), view, kMostNumbers);
  const engine::Buffer::Summary summary = read.summary();
  // JSON has no way to write a NaN.
  Json body = {{"data", to_base64(std::as_bytes(std::span(read.numbers)))},
               {"total", read.total},
               {"width", read.width},
               {"type", values::type_name(read.element->stripped())},
               {"nans", summary.nans},
               {"infinities", summary.infinities}};
  if (summary.least) body.update({{"least", *summary.least}, {"greatest", *summary.greatest}});
  if (summary.first_nan) body["firstNan"] = *summary.first_nan;
  return body;
}

}  // namespace

std::vector<Handler> gpu_requests() {
  return {
      {"wavestep/grid", grid},
      {"wavestep/focus", focus},
      {"wavestep/runToWorkItem", run_to_work_item},
      {"wavestep/graphs", graphs},
      {"wavestep/bufferNames", buffer_names},
      {"wavestep/buffer", buffer, false, true},
  };
}

}  // namespace wavestep::dap
