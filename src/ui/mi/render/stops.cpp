#include "ui/mi/render/stops.h"

#include "engine/inspect/accessor.h"
#include "ui/cli/commands/arguments.h"
#include "ui/mi/render/breakpoints.h"
#include "ui/mi/render/frames.h"

namespace wavestep::mi {
namespace {

using engine::BreakpointHit;
using engine::Stop;
using Kind = engine::Breakpoint::Kind;

Tuple describe_signal(const char* reason, int signal) {
  return {{"reason", reason},
          {"signal-name", signal == 0 ? "0" : engine::signal_name(signal)},
          {"signal-meaning", signal == 0 ? "Signal 0" : engine::signal_description(signal)}};
}

Tuple describe_end(const Stop& stop) {
  if (stop.reason == Stop::Reason::Killed) return describe_signal("exited-signalled", stop.code);
  if (stop.code == 0) return {{"reason", "exited-normally"}};
  return {{"reason", "exited"}, {"exit-code", strfmt("{:#o}", stop.code)}};
}

Tuple describe_watch(cli::Shell& shell, const BreakpointHit& hit, const engine::View& view) {
  const engine::WatchReport& report = *hit.watch;
  if (report.has_left_scope) return {{"reason", "watchpoint-scope"}, {"wpnum", hit.number}};
  const auto text = [&](const engine::Sample& sample) -> std::string {
    if (!sample.is_readable()) return "<unreadable>";
    if (!sample.is_whole()) return "<too large to show>";
    return values::format_value(sample.value(), view.context(), shell.settings().print,
                                values::Style::Listing);
  };
  const Kind kind = hit.options.kind;
  Tuple value;
  if (!report.is_read && !(report.before == report.after)) value.add("old", text(report.before));
  value.add(kind == Kind::ReadWatch ? "value" : "new", text(report.after));

  Tuple results{{"reason", kind == Kind::ReadWatch     ? "read-watchpoint-trigger"
                           : kind == Kind::AccessWatch ? "access-watchpoint-trigger"
                                                       : "watchpoint-trigger"}};
  results.append(mention_watchpoint(hit.number, hit.options)).add("value", value);
  if (!report.accessor.empty()) results.add("accessor", report.accessor);
  return results;
}

Tuple describe_hit(cli::Shell& shell, const BreakpointHit& hit, const engine::View& view) {
  if (hit.watch) return describe_watch(shell, hit, view);
  const Kind kind = hit.options.kind;
  const char* reason = kind == Kind::CatchFork    ? "fork"
                       : kind == Kind::CatchVfork ? "vfork"
                       : kind == Kind::CatchExec  ? "exec"
                                                  : "breakpoint-hit";
  Tuple results{{"reason", reason},
                {"disp", hit.options.is_temporary ? "del" : "keep"},
                {"bkptno", hit.number}};
  if (!hit.process_event.empty()) {
    const std::string_view event = hit.process_event;
    if (kind == Kind::CatchExec) return results.add("new-exec", event.substr(event.find(' ') + 1));
    results.add("newpid", cli::last_word(event));
  }
  if (const std::optional<engine::HipFailure>& failure = hit.failure) {
    results.add("hiperr-code", failure->code)
        .add("hiperr-name", failure->name)
        .add("hiperr-str", failure->description);
  }
  return results;
}

Tuple describe_cause(cli::Shell& shell, const Stop& stop, const engine::View& view,
                     std::string_view arrival) {
  switch (stop.reason) {
    case Stop::Reason::Breakpoint: return describe_hit(shell, stop.hits.front(), view);
    case Stop::Reason::StepEnded: return {{"reason", arrival}};
    // As a signal, because that is the one cause whose name and text every front end shows.
    case Stop::Reason::Finding:
      return {{"reason", "signal-received"},
              {"signal-name", "FINDING"},
              {"signal-meaning", stop.detail.substr(0, stop.detail.find('\n'))}};
    default: return describe_signal("signal-received", stop.code);
  }
}

/// Front ends select the thread that a stop names, so it names one that is there.
Tuple describe_thread_exit(cli::Shell& shell) {
  engine::Debugger& debugger = shell.debugger();
  Tuple results{{"reason", "no-resumed"}};
  if (debugger.control_settings().is_non_stop) return results;
  const std::vector<engine::KnownThread> threads = cli::live_threads(debugger);
  if (!threads.empty()) results.append(describe_place(shell, threads.front(), 0));
  return results.add("stopped-threads", "all");
}

}  // namespace

Tuple describe_place(cli::Shell& shell, const engine::KnownThread& thread, size_t level) {
  const engine::View view(shell.debugger().surroundings(), thread, level);
  return Tuple{{"frame", describe_frame(shell, view.stack(), view.frame(), {.level = false})}}
      .append(describe_owner(thread));
}

Tuple describe_stop(cli::Shell& shell, const Stop& stop, std::string_view arrival,
                    const Tuple& returned) {
  if (stop.ends_process()) return describe_end(stop);
  if (stop.reason == Stop::Reason::ThreadExited) return describe_thread_exit(shell);

  engine::Debugger& debugger = shell.debugger();
  const engine::KnownThread thread = debugger.process().known(stop.thread);
  const engine::View view(debugger.surroundings(), thread);
  Tuple results = describe_cause(shell, stop, view, arrival);
  if (thread.is_wave() && stop.reason == Stop::Reason::Breakpoint) {
    results.add("hit-lanes", engine::lane_ranges(stop.lanes));
  }
  if (!stop.detail.empty()) results.add("detail", stop.detail);
  results.append(returned).append(
      describe_place(shell, thread, engine::level_of(stop, view.stack())));
  return results.add("stopped-threads", debugger.control_settings().is_non_stop
                                            ? Item(List().add(thread.number))
                                            : Item("all"));
}

}  // namespace wavestep::mi
