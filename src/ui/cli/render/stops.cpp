#include "ui/cli/render/stops.h"

#include <csignal>
#include <ranges>

#include "engine/inspect/accessor.h"
#include "engine/launches/launches.h"
#include "ui/cli/render/breakpoints.h"
#include "ui/cli/render/frames.h"
#include "ui/cli/render/target_ids.h"
#include "ui/cli/terminal/style.h"

namespace wavestep::cli {
namespace {

using engine::BreakpointHit;
using engine::Stop;
using Kind = engine::BreakpointOptions::Kind;

std::string signal_text(int signal) {
  return strfmt("{}, {}", engine::signal_name(signal), engine::signal_description(signal));
}

bool is_silent(const BreakpointHit& hit) {
  return !hit.commands.empty() && hit.commands.front() == "silent";
}

std::string with_error_marked(std::string line) {
  constexpr std::string_view kMark = ": error:";
  const size_t at = line.find(kMark);
  if (at == std::string::npos) return line;
  return line.replace(at + 2, kMark.size() - 2, styled(Style::Error, kMark.substr(2)));
}

std::string event_of(const BreakpointHit& hit) {
  if (!hit.process_event.empty()) return strfmt(" ({})", printable(hit.process_event));
  switch (hit.options.kind) {
    case Kind::CatchThrow: return " (exception thrown)";
    case Kind::CatchCatch: return " (exception caught)";
    case Kind::CatchRethrow: return " (exception rethrown)";
    case Kind::CatchLaunch: return " (launch)";
    case Kind::CatchHipError: return " (HIP error)";
    default: return "";
  }
}

/// One stop of a thread that still exists.
class StopReport {
 public:
  StopReport(Shell& shell, const Stop& stop, const Departure& departure)
      : shell_(shell),
        process_(shell.debugger().process()),
        stop_(stop),
        departure_(departure),
        thread_(process_.known(stop.thread)),
        view_(shell.debugger().surroundings(), thread_) {}

  void show() {
    if (stop_.reason == Stop::Reason::StepEnded) return show_end_of_step();
    if (stop_.reason == Stop::Reason::Breakpoint) return show_hits();
    if (stop_.reason == Stop::Reason::HistoryEnded) {
      say("\n{}", stop_.detail);
      show_switch();
      return show_frame();
    }
    const std::string who = has_several() ? thread_title(process_, thread_) : "Program";
    if (stop_.reason == Stop::Reason::Finding) {
      say("\n{} stopped at a finding.", who);
    } else if (stop_.code == 0) {
      say("\n{} stopped.", who);
    } else {
      say("\n{} received signal {}.", who, signal_text(stop_.code));
    }
    for (const auto line : std::views::split(stop_.detail, '\n')) {
      say("{}", with_error_marked(printable({line.begin(), line.end()})));
    }
    if (shell_.debugger().control_settings().records &&
        stop_.detail.find(" error: race: ") != std::string::npos)
      say("  \"origin race\" travels to the other side.");
    warn_of_imprecision();
    show_switch();
    show_frame();
    if (stop_.reason == Stop::Reason::Signal && stop_.detail.empty()) show_graph_node();
  }

 private:
  bool has_several() const { return process_.threads().has_had_several(); }

  void show_switch() const {
    if (shell_.debugger().control_settings().is_non_stop) return;
    if (thread_.number != departure_.thread.number || thread_.lane != departure_.thread.lane) {
      say("[Switching to thread {}]", focus_description(process_, thread_));
    }
  }

  void show_frame() const {
    engine::Stack& stack = view_.stack();
    const engine::Frame& frame = *stack.at(engine::level_of(stop_, stack));
    if (frame.level == 0) {
      say("{}", describe_frame(shell_, stack, frame));
    } else {
      show_numbered_frame(shell_, stack, frame);
    }
    show_source(shell_, frame);
  }

  void show_graph_node() const {
    if (!thread_.is_wave()) return;
    if (const auto node = engine::describe_graph_node(process_, thread_.wave)) {
      say("{}", printable(*node));
    }
  }

  void warn_of_imprecision() const {
    const std::string_view warning = imprecision_warning(stop_);
    const bool is_arithmetic = stop_.reason == Stop::Reason::Signal && stop_.code == SIGFPE;
    const target::Gpu& gpu = process_.gpu();
    if (!warning.empty() && !(is_arithmetic ? gpu.has_precise_arithmetic() : gpu.is_precise())) {
      say("{}", warning);
    }
  }

  void show_end_of_step() const {
    if (!stop_.detail.empty()) fail("{}", stop_.detail);
    const engine::Frame& frame = view_.frame();
    // A step back from a wave's first instruction ends in another.
    const bool has_switched = thread_ != departure_.thread;
    if (has_switched) show_switch();
    if (has_switched || departure_.names_frame || frame.source.file == nullptr ||
        frame.function != departure_.function || frame.activation->depth() > departure_.depth) {
      return show_frame();
    }
    if (frame.is_mid_line)
      write_output(styled(Style::Address, strfmt("{:#018x}", frame.pc())) + '\t');
    show_source(shell_, frame);
  }

  void show_hits() {
    for (const BreakpointHit& hit : stop_.hits) {
      if (hit.error.empty()) continue;
      write_error(
          strfmt("Error in testing condition for breakpoint {}:\n{}", hit.number, hit.error));
    }
    if (std::ranges::all_of(stop_.hits, is_silent)) return;

    show_switch();
    for (const BreakpointHit& hit : stop_.hits) {
      if (hit.watch && !is_silent(hit)) show_watch(hit);
      if (hit.failure && !is_silent(hit)) show_failure(hit);
    }
    const auto place = std::ranges::find_if(
        stop_.hits, [](const BreakpointHit& hit) { return !hit.watch && !hit.failure; });
    if (place != stop_.hits.end()) begin_breakpoint_line(*place);
    show_frame();
    show_accessors();
    show_graph_node();
    warn_of_imprecision();
  }

  std::string title_of(const BreakpointHit& hit) const {
    return strfmt("\n{}{} {}{}", has_several() ? thread_title(process_, thread_) + " hit " : "",
                  kind_title(hit.options), hit.number, event_of(hit));
  }

  void begin_breakpoint_line(const BreakpointHit& hit) const {
    std::string text = title_of(hit) + ", ";
    if (thread_.is_wave()) {
      const std::string lanes = engine::lane_ranges(stop_.lanes);
      text += std::has_single_bit(stop_.lanes) ? strfmt("with lane {}, ", lanes)
                                               : strfmt("with lanes [{}], ", lanes);
    }
    write_output(text);
  }

  std::string text_of(const values::Value& value) const {
    return values::format_value(value, view_.context(), shell_.settings().print);
  }

  void show_watch(const BreakpointHit& hit) const {
    const auto& [before, after, is_read, has_left_scope, accessor] = *hit.watch;
    if (has_left_scope) {
      return say(
          "\nWatchpoint {} deleted because the program has left the block in\n"
          "which its expression is valid.",
          hit.number);
    }
    const std::optional<engine::ElementChange> change = after.elements_changed_since(before);
    const auto describe = [&](const engine::Sample& sample) -> std::string {
      if (!sample.is_readable()) return "<unreadable>";
      if (sample.is_whole()) return text_of(sample.value());
      if (!change) return "<too large to show>";
      return strfmt("{{{} = {}}}", change->path,
                    text_of(&sample == &hit.watch->before ? change->before : change->after));
    };

    say("{}: {}\n", title_of(hit), hit.options.text);
    if (before == after || is_read) return say("Value = {}", describe(after));
    say("Old value = {}\nNew value = {}", describe(before), describe(after));
    if (!change) return;
    say("Element {} changed from {} to {}{}.", change->path, text_of(change->before),
        text_of(change->after),
        change->count > 1 ? strfmt(", and {} more changed", change->count - 1) : "");
  }

  void show_accessors() const {
    std::string last;
    for (const BreakpointHit& hit : stop_.hits) {
      if (!hit.watch || hit.watch->accessor.empty() || is_silent(hit)) continue;
      const std::string line = strfmt("{} by {}.", hit.watch->is_read ? "Read" : "Written",
                                      printable(hit.watch->accessor));
      if (std::exchange(last, line) != line) say("{}", line);
    }
  }

  void show_failure(const BreakpointHit& hit) const {
    const engine::HipFailure& failure = *hit.failure;
    say("{}\nHIP API call failed with error {} ({}): {}\n", title_of(hit), printable(failure.name),
        failure.code, printable(failure.description));
    say("The $_hiperr convenience variable holds the error number.");
    say("The call was {}.", printable(failure.call));
  }

  Shell& shell_;
  engine::Process& process_;
  const Stop& stop_;
  const Departure& departure_;
  const engine::KnownThread thread_;
  const engine::View view_;
};

}  // namespace

std::string describe_end(const Stop& stop) {
  if (stop.reason == Stop::Reason::Killed)
    return "terminated with signal " + signal_text(stop.code);
  return stop.code == 0 ? "exited normally" : strfmt("exited with code 0{:o}", stop.code);
}

std::string_view imprecision_warning(const Stop& stop) {
  if (!stop.thread.is_wave()) return {};
  if (std::ranges::any_of(stop.hits,
                          [](const BreakpointHit& hit) { return hit.watch != nullptr; })) {
    return "Warning: precise memory signal reporting is not enabled, watchpoint stop\n"
           "location may not be accurate.  See \"show amdgpu precise-memory\".";
  }
  if (stop.reason != Stop::Reason::Signal) return {};
  if (stop.code == SIGSEGV || stop.code == SIGBUS) {
    return "Warning: precise memory violation signal reporting is not enabled, reported\n"
           "location may not be accurate.  See \"show amdgpu precise-memory\".";
  }
  if (stop.code != SIGFPE) return {};
  return "Warning: precise ALU exception reporting is not enabled, reported location\n"
         "may not be accurate.  See \"show amdgpu precise-alu-exceptions\".";
}

void show_stop(Shell& shell, const Stop& stop, const Departure& departure) {
  if (stop.reason == Stop::Reason::Killed) {
    say("\nProgram {}.\nThe program no longer exists.", describe_end(stop));
  } else if (stop.reason == Stop::Reason::Exited) {
    say("[Inferior 1 (process {}) {}]", stop.thread.host_id, describe_end(stop));
  } else if (stop.reason == Stop::Reason::ThreadExited) {
    if (stop.thread.is_wave()) say("[{} exited]", target_id(engine::KnownThread{stop.thread}));
    say("Command aborted, thread exited.");
  } else {
    StopReport(shell, stop, departure).show();
  }
}

}  // namespace wavestep::cli
