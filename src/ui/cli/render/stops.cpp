#include "ui/cli/render/stops.h"

#include "ui/cli/render/frames.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

using engine::Stop;
using Kind = engine::BreakpointOptions::Kind;

std::string signal_text(int signal) {
  return strfmt("{}, {}", engine::signal_name(signal), engine::signal_description(signal));
}

void show_end(const Stop& stop, pid_t process) {
  if (stop.reason == Stop::Reason::Killed) {
    say("\nProgram terminated with signal {}.\nThe program no longer exists.",
        signal_text(stop.code));
  } else if (stop.code == 0) {
    say("[Inferior 1 (process {}) exited normally]", process);
  } else {
    say("[Inferior 1 (process {}) exited with code 0{:o}]", process, stop.code);
  }
}

void show_switch(engine::Debugger& debugger, const Departure& departure) {
  const engine::KnownThread& now = debugger.focus().thread();
  if (now != departure.thread || now.lane != departure.thread.lane) {
    say("[Switching to thread {}]", focus_description(debugger.process(), now));
  }
}

std::string hit_title(const engine::BreakpointHit& hit) {
  const char* event = hit.kind == Kind::CatchThrow     ? "thrown"
                      : hit.kind == Kind::CatchCatch   ? "caught"
                      : hit.kind == Kind::CatchRethrow ? "rethrown"
                                                       : nullptr;
  if (event == nullptr)
    return strfmt("{} {}", hit.is_temporary ? "Temporary breakpoint" : "Breakpoint", hit.number);
  return strfmt("{} {} (exception {})", hit.is_temporary ? "Temporary catchpoint" : "Catchpoint",
                hit.number, event);
}

void begin_breakpoint_line(engine::Debugger& debugger, const Stop& stop) {
  std::string text = "\n";
  if (debugger.process().threads().has_had_several()) {
    text += thread_title(debugger.process(), debugger.focus().thread()) + " hit ";
  }
  text += hit_title(stop.hits.front()) + ", ";
  if (stop.thread.is_wave()) {
    text += std::has_single_bit(stop.lanes) ? strfmt("with lane {}, ", lane_ranges(stop.lanes))
                                            : strfmt("with lanes [{}], ", lane_ranges(stop.lanes));
  }
  write_output(text);
}

void show_signal(engine::Debugger& debugger, const Stop& stop) {
  const bool has_several = debugger.process().threads().has_had_several();
  say("\n{} received signal {}.",
      has_several ? thread_title(debugger.process(), debugger.focus().thread()) : "Program",
      signal_text(stop.code));
  if (!stop.detail.empty()) say("{}", stop.detail);
}

bool is_silent(const engine::BreakpointHit& hit) {
  return !hit.commands.empty() && hit.commands.front() == "silent";
}

}  // namespace

Departure Departure::of(engine::Debugger& debugger) {
  Departure departure{debugger.focus().thread(), debugger.process().host().pid()};
  if (debugger.focus().is_alive()) {
    const engine::View view(debugger.surroundings(), departure.thread);
    departure.function = view.frame().function;
    departure.depth = view.frame().activation->depth();
  }
  return departure;
}

void show_stop(Shell& shell, const Stop& stop, const Departure& departure) {
  engine::Debugger& debugger = shell.debugger();
  if (stop.ends_process()) return show_end(stop, departure.process);
  if (stop.reason == Stop::Reason::ThreadExited) {
    if (stop.thread.is_wave()) say("[{} exited]", target_id(departure.thread));
    return say("Command aborted, thread exited.");
  }

  const engine::View view = debugger.view();
  const engine::Frame& frame = view.frame();
  if (stop.reason == Stop::Reason::Breakpoint) {
    for (const engine::BreakpointHit& hit : stop.hits) {
      if (!hit.error.empty())
        write_error(
            strfmt("Error in testing condition for breakpoint {}:\n{}", hit.number, hit.error));
    }
    if (std::ranges::all_of(stop.hits, is_silent)) return;
    show_switch(debugger, departure);
    begin_breakpoint_line(debugger, stop);
  } else if (stop.reason != Stop::Reason::StepEnded) {
    show_signal(debugger, stop);
    show_switch(debugger, departure);
  } else if (!stop.detail.empty()) {
    fail("{}", stop.detail);
  } else if (!departure.names_frame && frame.source.file != nullptr &&
             frame.function == departure.function && frame.activation->depth() <= departure.depth) {
    if (frame.is_mid_line) write_output(strfmt("{:#018x}\t", frame.pc()));
    return show_source(shell, frame);
  }
  say("{}", describe_frame(shell, view.stack(), frame));
  show_source(shell, frame);
}

}  // namespace wavestep::cli
