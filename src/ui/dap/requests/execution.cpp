// Running, stepping and pausing. Each is the prompt's command of the same meaning.

#include "support/scope_exit.h"
#include "ui/dap/requests/requests.h"

namespace wavestep::dap {
namespace {

bool is_by_instruction(const Arguments& arguments) {
  return arguments.text("granularity", "statement") == "instruction";
}

void select(Session& session, const Arguments& arguments) {
  const engine::KnownThread thread = session.thread(arguments.natural("threadId"));
  if (session.debugger().control().is_running(thread)) throw NotStopped();
  session.debugger().focus().select_thread(thread);
}

Json resume(Session& session, const Arguments& arguments, const std::string& command) {
  using Locking = engine::ControlSettings::Locking;
  Locking& locking = session.debugger().control_settings().locking;
  const ScopeExit restore([&locking, before = locking] { locking = before; });
  if (arguments.flag("singleThread")) locking = Locking::On;
  session.stops().resume(command);
  return {};
}

Json step(Session& session, const Arguments& arguments, const std::string& command) {
  select(session, arguments);
  return resume(session, arguments, is_by_instruction(arguments) ? command + 'i' : command);
}

Json continue_program(Session& session, const Arguments& arguments) {
  const bool is_alone = arguments.flag("singleThread");
  if (is_alone) {
    select(session, arguments);
  } else if (session.is_anything_running() && !session.is_non_stop()) {
    throw NotStopped();
  }
  resume(session, arguments, session.is_non_stop() && !is_alone ? "continue -a" : "continue");
  // In all-stop mode, no thread can be examined while any runs.
  return {{"allThreadsContinued", !is_alone || !session.is_non_stop()}};
}

Json step_out(Session& session, const Arguments& arguments) {
  select(session, arguments);
  // Out of the frame that was shown, which for a stop inside `atomicAdd` is its caller.
  engine::Focus& focus = session.debugger().focus();
  if (const engine::Stop* stop = session.stops().stop_of(focus.thread()))
    focus.select_level(engine::level_of(*stop, focus.view().stack()));
  return resume(session, arguments, "finish");
}

Json step_back(Session& session, const Arguments& arguments) {
  select(session, arguments);
  return resume(session, arguments,
                is_by_instruction(arguments) ? "reverse-stepi" : "reverse-next");
}

Json reverse_continue(Session& session, const Arguments& arguments) {
  select(session, arguments);
  return resume(session, arguments, "reverse-continue");
}

Json pause(Session& session, const Arguments& arguments) {
  if (!session.is_anything_running()) return {};
  if (session.is_non_stop()) {
    session.debugger().control().interrupt(session.thread(arguments.natural("threadId")));
  } else {
    session.debugger().interrupt();
  }
  return {};
}

Json exception_info(Session& session, const Arguments& arguments) {
  const int id = arguments.natural("threadId");
  const engine::Stop* stop = session.stops().stop_of(session.thread(id));
  const std::optional<Exception> exception =
      stop != nullptr ? exception_of(session, *stop) : std::nullopt;
  if (!exception) fail("Thread {} has not stopped at an exception.", id);
  return {{"exceptionId", exception->name},
          {"description", exception->description},
          {"breakMode", "always"}};
}

}  // namespace

std::vector<Handler> execution_requests() {
  return {
      {"continue", continue_program, true},
      {"next", [](Session& session, const Arguments& it) { return step(session, it, "next"); },
       true},
      {"stepIn", [](Session& session, const Arguments& it) { return step(session, it, "step"); },
       true},
      {"stepOut", step_out, true},
      {"stepBack", step_back, true, true},
      {"reverseContinue", reverse_continue, true, true},
      {"pause", pause, true},
      {"exceptionInfo", exception_info},
  };
}

}  // namespace wavestep::dap
