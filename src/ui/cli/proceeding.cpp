#include "ui/cli/proceeding.h"

#include "support/scope_exit.h"
#include "support/text.h"
#include "ui/cli/commands/arguments.h"
#include "ui/cli/commands/commands.h"
#include "ui/cli/render/stops.h"
#include "ui/cli/render/target_ids.h"

namespace wavestep::cli {
namespace {

using engine::Stop;

bool is_non_stop(Shell& shell) { return shell.debugger().control_settings().is_non_stop; }

bool has_running_program(Shell& shell) {
  return shell.debugger().is_running() && shell.debugger().control().is_anything_running();
}

Departure take_departure(Shell& shell, const Stop& stop) {
  auto& departures = shell.memory().departures;
  const auto own = is_non_stop(shell) ? departures.find(stop.thread) : departures.begin();
  Departure departure = own != departures.end() ? departures.extract(own).mapped() : Departure{};
  if (stop.ends_process()) departures.clear();
  return departure;
}

/// Shows a stop, and lines up what its breakpoints want done.
void show_and_follow_up(Shell& shell, const Stop& stop) {
  const Departure departure = take_departure(shell, stop);
  shell.forget_interrupt();
  if (shell.commands().all().contains("hook-stop") && !stop.ends_process())
    shell.execute("hook-stop");
  {
    std::optional<OutputCapture> unheard;
    if (shell.listener() != nullptr && !shell.listener()->wants_text_of(stop))
      unheard.emplace([](Stream, std::string_view) {});
    show_stop(shell, stop, departure);
  }

  shell.memory().breakpoints_hit.clear();
  Shell::Lines commands;
  for (const engine::BreakpointHit& hit : stop.hits) {
    shell.memory().breakpoints_hit.push_back(hit.number);
    std::ranges::copy_if(hit.commands, std::back_inserter(commands),
                         [](auto& line) { return line != "silent"; });
  }
  if (!commands.empty()) shell.add_stop_commands(stop.thread, std::move(commands));

  engine::Debugger& debugger = shell.debugger();
  if (debugger.view().has_frame() && debugger.focus().thread() == stop.thread) show_displays(shell);
  if (stop.reason != Stop::Reason::StepEnded || !departure.on_arrival) return;
  std::optional<SavedFocus> saved;
  if (debugger.focus().thread() != stop.thread) {
    saved.emplace(debugger);
    debugger.focus().select_thread(stop.thread);
  }
  departure.on_arrival(shell);
}

void announce(Shell& shell, const Stop& stop) {
  const uint64_t resumes = shell.resume_count();
  // The program has stopped, even if the stop cannot be shown.
  std::exception_ptr failure;
  try {
    show_and_follow_up(shell, stop);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  if (shell.listener() != nullptr && shell.resume_count() == resumes)
    shell.listener()->stopped(stop);
  if (failure) std::rethrow_exception(failure);
}

std::optional<Stop> wait_in_foreground(Shell& shell) {
  engine::Debugger& debugger = shell.debugger();
  flush_output();
  // In the past the program stands still, and would not hear of a Ctrl-C.
  if (!debugger.is_attached() && !debugger.control().is_travelling())
    shell.foreground().lend_to(debugger.process().host().pid());
  const ScopeExit take_back([&] { shell.foreground().take_back(); });
  return debugger.wait();
}

void explain_giving_up(Shell& shell) {
  const engine::Focus& focus = shell.debugger().focus();
  if (!focus.is_alive()) return say("[{} exited]", target_id(focus.thread()));
  say("[Thread {} waits at a barrier for waves that are stopped]", focus.thread().number);
}

}  // namespace

bool take_ampersand(std::string_view& arguments) {
  if (!arguments.ends_with('&')) return false;
  arguments = trim(arguments.substr(0, arguments.size() - 1));
  return true;
}

bool proceed(Shell& shell, Errand errand) {
  engine::Debugger& debugger = shell.debugger();
  shell.check_interrupt();
  flush_output();
  Departure departure = Departure::of(debugger);
  departure.names_frame = errand.names_frame;
  departure.on_arrival = std::move(errand.on_arrival);
  const engine::Thread thread = departure.thread;
  const bool is_step = errand.controller != nullptr || errand.retreat != nullptr;

  if (errand.is_for_all) {
    debugger.control().resume_all();
  } else if (errand.is_reverse) {
    debugger.reverse(std::move(errand.retreat));
  } else {
    debugger.resume(std::move(errand.controller));
  }
  shell.program_resumed();
  if (!is_non_stop(shell)) shell.memory().departures.clear();
  shell.memory().departures[thread] = std::move(departure);
  if (shell.listener() != nullptr && !errand.is_sequel) shell.listener()->resumed(thread);
  // Other threads' breakpoint commands must not wait for this thread's next stop.
  if (errand.is_background || !shell.may_wait() || (!is_step && shell.has_other_business()))
    return false;

  for (;;) {
    const std::optional<Stop> stop = wait_in_foreground(shell);
    if (!stop) {
      explain_giving_up(shell);
      return false;
    }
    announce(shell, *stop);
    if (!is_non_stop(shell) || !is_step || stop->thread == thread || !has_running_program(shell) ||
        !debugger.control().is_running(thread)) {
      return stop->reason == Stop::Reason::StepEnded;
    }
  }
}

void catch_up(Shell& shell) {
  while (const std::optional<Stop> stop = shell.debugger().poll()) announce(shell, *stop);
}

void serve_until_readable(Shell& shell, int fd, const std::function<void()>& redraw) {
  while (has_running_program(shell)) {
    const uint64_t written = bytes_written();
    {
      const OutputHeading past_the_prompt(redraw ? "\n" : "");
      shell.serve_in_background();
    }
    flush_output();
    if (redraw && bytes_written() != written) redraw();
    shell.check_interrupt();
    if (has_running_program(shell) && shell.debugger().control().sleep(fd)) return;
  }
}

}  // namespace wavestep::cli
