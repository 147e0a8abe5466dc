// Threads, their stacks, and the sources of those.

#include <algorithm>
#include <set>

#include "engine/inspect/whereabouts.h"
#include "engine/launches/places.h"
#include "support/text.h"
#include "ui/cli/render/frames.h"
#include "ui/cli/render/target_ids.h"
#include "ui/dap/requests/requests.h"

namespace wavestep::dap {
namespace {

using engine::KnownThread;

/// With more waves than this, one stands for all that are at its line.
constexpr size_t kMostWaves = 16;

std::string coordinates(const target::Dim3& position, const target::Dim3& extent) {
  return extent[1] == 1 && extent[2] == 1 ? std::to_string(position[0])
                                          : engine::describe_triple(position);
}

/// "scale: block 2, thread 68", after the lane that is in focus.
std::string name_of(engine::Process& process, const KnownThread& wave) {
  const target::Dispatch dispatch = process.dispatch_of(wave.wave);
  const engine::WaveGeometry geometry(wave.wave, dispatch);
  return strfmt("{}: block {}, thread {}", cli::thread_name(process, wave),
                coordinates(wave.wave.workgroup, engine::workgroup_counts(dispatch)),
                coordinates(geometry.position_of(wave.lane), dispatch.workgroup));
}

void list_waves(Session& session, Json& threads) {
  engine::Debugger& debugger = session.debugger();
  engine::Process& process = debugger.process();
  const engine::GpuHold snapshot(&process);
  std::vector<engine::WaveGroup> groups =
      engine::group_waves(debugger.surroundings(), debugger.control(), [] {});
  std::erase_if(groups, [&](const engine::WaveGroup& group) {
    return process.dispatch_of(group.waves.front().wave).belongs_to_runtime;
  });
  size_t total = 0;
  for (const engine::WaveGroup& group : groups) total += group.waves.size();

  const auto matters = [&](const KnownThread& wave) {
    return total <= kMostWaves || wave == debugger.focus().thread() ||
           std::ranges::count(session.stops().visited(), engine::Thread(wave)) != 0;
  };
  size_t room = kMostWaves;
  for (const engine::WaveGroup& group : groups) {
    std::vector<KnownThread> shown;
    std::ranges::copy_if(group.waves, std::back_inserter(shown), matters);
    if (shown.empty() && room > 0) {
      --room;
      shown.push_back(group.waves.front());
    }
    for (const KnownThread& wave : shown) {
      std::string name = name_of(process, wave);
      if (!has_lane(process.active_lanes(wave), wave.lane)) name += " (inactive)";
      if (const size_t others = group.waves.size() - shown.size();
          others > 0 && &wave == &shown.back()) {
        name += strfmt(", +{} more wave{} here", others, others == 1 ? "" : "s");
      }
      threads.push_back({{"id", wave.number}, {"name", name}});
    }
  }
}

Json threads(Session& session, const Arguments& /*arguments*/) {
  Json list = Json::array();
  if (!session.has_process()) return {{"threads", list}};
  engine::Process& process = session.debugger().process();
  for (const pid_t id : process.host().threads()) {
    const KnownThread thread = process.known(engine::Thread::of_host(id));
    const std::string name = cli::thread_name(process, thread);
    list.push_back({{"id", thread.number},
                    {"name", strfmt("Host {}{}{}", id, name.empty() ? "" : ": ", name)}});
  }
  if (!session.is_anything_running() || session.is_non_stop()) list_waves(session, list);
  return {{"threads", list}};
}

Json describe(Session& session, const KnownThread& thread, engine::Stack& stack,
              const engine::Frame& frame, bool shows_parameters) {
  Client& client = session.client();
  Json answer = {{"id", session.frames().add({thread, frame.level})},
                 {"name", shows_parameters ? cli::describe_frame(session.shell(), stack, frame)
                                           : cli::printable(frame.name())},
                 {"line", 0},
                 {"column", 0},
                 {"instructionPointerReference", strfmt("{:#x}", frame.pc())}};
  Json source = client.describe(session.shell(), frame.source.file);
  // An editor then opens the user's line, and not the inside of `__syncthreads`.
  const bool is_hips = frame.level < engine::users_frame(stack).level;
  if (source.is_null() || is_hips) answer["presentationHint"] = "subtle";
  if (source.is_null()) return answer;
  if (is_hips) source["presentationHint"] = "deemphasize";
  answer.update({{"source", source},
                 {"line", client.clients_line(std::max(frame.source.line, 1U))},
                 {"column", client.first_column()}});
  return answer;
}

Json stack_trace(Session& session, const Arguments& arguments) {
  const KnownThread thread = session.thread(arguments.natural("threadId"));
  const size_t first = arguments.natural("startFrame", 0);
  const int levels = arguments.natural("levels", 0);
  const size_t end = first + (levels == 0 ? kMostItems : std::min(levels, kMostItems));
  const bool shows_parameters = arguments.object("format").flag("parameters");

  const engine::View view = session.view({thread});
  engine::Stack& stack = view.stack();
  Json body = {{"stackFrames", Json::array()}};
  for (size_t level = first; level < end && stack.at(level) != nullptr; ++level)
    body["stackFrames"].push_back(
        describe(session, thread, stack, *stack.at(level), shows_parameters));
  if (stack.at(end) == nullptr && !body["stackFrames"].empty())
    body["totalFrames"] = first + body["stackFrames"].size();
  return body;
}

Json source(Session& session, const Arguments& arguments) {
  const std::string path =
      session.client().path_of(arguments.has("source") ? arguments.object("source") : arguments);
  const cli::SourceViewer::Text* text = session.shell().sources().text_of({path, path});
  if (text == nullptr) fail("{}: No such file or directory.", path);
  return {{"content", join(text->lines, "\n") + '\n'}};
}

}  // namespace

std::vector<Handler> thread_requests() {
  return {{"threads", threads}, {"stackTrace", stack_trace}, {"source", source}};
}

}  // namespace wavestep::dap
