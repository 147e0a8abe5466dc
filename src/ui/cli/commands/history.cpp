#include <charconv>

#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/frames.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

constexpr uint64_t kMegabyte = uint64_t{1} << 20, kUnlimited = UINT64_MAX;

std::string size_text(uint64_t bytes) {
  if (bytes == kUnlimited) return "unlimited";
  const auto megabytes = static_cast<double>(bytes) / kMegabyte;
  return strfmt("{:.{}f} MiB", megabytes, bytes % kMegabyte == 0 ? 0 : 1);
}

bool is_recording(Shell& shell) { return shell.debugger().control_settings().records; }

void record(Shell& shell, std::string_view arguments) {
  if (!arguments.empty()) {
    fail("Undefined record command: \"{}\".  Try \"help record\".", take_word(arguments));
  }
  if (is_recording(shell)) {
    fail("The process is already being recorded.  Use \"record stop\" to stop recording first.");
  }
  if (shell.debugger().is_running()) shell.debugger().require_live_process();
  shell.debugger().set_recording(true);
}

void stop_recording(Shell& shell, std::string_view) {
  if (!is_recording(shell)) fail("No recording is currently active.");
  const bool was_in_past = shell.debugger().is_in_past();
  shell.debugger().set_recording(false);
  shell.settings().goes_backward = false;
  shell.memory().hops.clear();
  say("Process record is stopped and all execution logs are deleted.{}",
      was_in_past ? " This is the present." : "");
}

void go_to_moment(Shell& shell, std::string_view where) {
  if (where.empty()) fail("Command requires an argument (a moment, \"begin\" or \"end\").");
  engine::Debugger& debugger = shell.debugger();
  target::Recording& recording = debugger.recording();
  const target::Period kept = recording.status().value().kept;
  const target::Moment moment = where == "begin" || where == "start" ? kept.begin
                                : where == "end" ? kept.end
                                                 : target::Moment(shell.evaluate_integer(where));
  debugger.travel_to(moment);
  if (debugger.is_in_past()) {
    const auto next = recording.nearest_instruction(moment, target::Heading::Forward);
    if (next && next->moment == moment && debugger.focus().thread().wave.id != next->wave.id) {
      const LaneMask active = debugger.process().active_lanes(engine::Thread::of_wave(next->wave));
      debugger.travel_to(moment, next->wave, active != 0 ? std::countr_zero(active) : 0);
    }
  }
  show_arrival(shell);
}

void info_record(Shell& shell, std::string_view) {
  if (!is_recording(shell)) return say("No recording is currently active.");
  engine::Debugger& debugger = shell.debugger();
  const std::string limit = size_text(debugger.control_settings().record_limit);
  target::Recording* const recording =
      debugger.is_running() ? debugger.process().gpu().recording() : nullptr;
  if (debugger.is_running() && recording == nullptr) fail("{}", engine::kRecordingNeedsVirtualGpu);
  const engine::GpuHold still(recording != nullptr ? &debugger.process() : nullptr);
  const auto status = recording != nullptr ? recording->status() : std::nullopt;
  if (!status) {
    return say("Recording will begin when the program first uses the GPU. The limit is {}.", limit);
  }

  std::vector<target::PastDispatch> dispatches = recording->past_dispatches();
  std::erase_if(dispatches, [](const auto& past) { return past.dispatch.belongs_to_runtime; });
  say("Recording the GPU. The host is not recorded.");
  say("Kept: moments {} to {}, {}.", static_cast<uint64_t>(status->kept.begin),
      static_cast<uint64_t>(status->kept.end),
      status->has_forgotten         ? "after older ones were dropped"
      : status->begins_with_program ? "from the program's first use of the GPU"
                                    : "from the \"record\" command");
  say("Instructions: {}. Dispatches: {}. Checkpoints: {}.", status->instructions, dispatches.size(),
      status->checkpoints);
  say("Memory: {}, of {}.", size_text(status->memory), limit);
  say("Now: moment {}, {}.", static_cast<uint64_t>(recording->now()),
      recording->is_in_past() ? "in the past" : "the present");
}

uint64_t size_argument(std::string_view text) {
  if (text == "unlimited" || text == "0") return kUnlimited;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view unit = trim({end, text.end()});
  const size_t power = unit.empty() ? 0 : 1 + std::string_view("KkMmGg").find(unit.front()) / 2;
  const std::string_view rest = unit.substr(std::min<size_t>(unit.size(), 1));
  if (error != std::errc() || power > 3 || (!rest.empty() && rest != "B" && rest != "iB") ||
      number > kUnlimited >> 10 * power) {
    fail("Expected a size such as 512M or 2G, or \"unlimited\".");
  }
  return number << 10 * power;
}

void set_limit(Shell& shell, std::string_view text) {
  const uint64_t bytes = size_argument(text);
  if (bytes < kMegabyte) fail("The limit must be at least 1M. A bare number counts bytes.");
  shell.debugger().set_record_limit(bytes);
}

void show_limit(Shell& shell, std::string_view) {
  say("The recording's memory limit is {}.",
      size_text(shell.debugger().control_settings().record_limit));
}

void set_direction(Shell& shell, std::string_view word) {
  const auto is = [&](std::string_view whole) { return !word.empty() && whole.starts_with(word); };
  if (!is("forward") && !is("reverse")) fail("Valid arguments are forward, reverse.");
  if (is("reverse") && !is_recording(shell)) fail("Nothing is being recorded. Use \"record\".");
  shell.settings().goes_backward = is("reverse");
}

void show_direction(Shell& shell, std::string_view) {
  say("{}.", shell.settings().goes_backward ? "Reverse" : "Forward");
}

}  // namespace

void show_arrival(Shell& shell) {
  engine::Debugger& debugger = shell.debugger();
  const engine::KnownThread thread = debugger.focus().thread();
  say("[Switching to thread {}]", focus_description(debugger.process(), thread));
  show_selected_frame(shell);
  show_displays(shell);
  if (shell.listener() != nullptr) shell.listener()->travelled(thread);
}

std::vector<Command> history_commands() {
  std::vector<Command> commands{
      {"record",
       record,
       "",
       "Record what the GPU does from now on, so that it can be run backwards.\nIt works before "
       "\"run\" and at any stop. The host is not recorded.",
       "record",
       {"rec"}},
      {"record full", record, "", "The same as \"record\".", "record full"},
      {"record stop", stop_recording, "", "Stop recording, and forget the history.", "record stop"},
      {"record goto", go_to_moment, "begin | end | MOMENT",
       "Go to a moment of the recording, past all breakpoints.\nThe end is the present.",
       "record goto end"},
      {"info record", info_record, "", "The span of history that is kept, and its memory.",
       "info record"},
      {"set record", nullptr, "", "Settings of the recording.", "set record memory-limit 4G"},
      {"show record", nullptr, "", "Settings of the recording.", "show record memory-limit"},
      {"set record memory-limit", set_limit, "SIZE | unlimited",
       "The most memory that the recording may take.\nBeyond that, the oldest history goes.",
       "set record memory-limit 4G"},
      {"show record memory-limit", show_limit, "", "The most memory that the recording may take.",
       "show record memory-limit"},
      {"set exec-direction", set_direction, "forward | reverse",
       "The way that continue, finish and the stepping commands go.", "set exec-direction reverse"},
      {"show exec-direction", show_direction, "", "The way that the stepping commands go.",
       "show exec-direction"},
  };
  std::ranges::move(reverse_commands(), std::back_inserter(commands));
  return commands;
}

}  // namespace wavestep::cli
