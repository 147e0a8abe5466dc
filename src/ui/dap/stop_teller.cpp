#include "ui/dap/stop_teller.h"

#include <algorithm>

#include "engine/check/reports.h"
#include "engine/inspect/accessor.h"
#include "support/scope_exit.h"
#include "ui/dap/session.h"

namespace wavestep::dap {
namespace {

using engine::BreakpointHit;
using engine::Stop;
using Kind = engine::BreakpointOptions::Kind;
using Reason = Stop::Reason;

std::string kind_of_finding(Session& session, const Stop& stop) {
  for (const engine::Report& report : session.debugger().control_settings().reports->all()) {
    if (stop.detail.starts_with(lines_of(report).front())) return std::string(name_of(report.kind));
  }
  return "finding";
}

std::optional<Exception> exception_of(const BreakpointHit& hit) {
  if (const std::optional<engine::HipFailure>& failure = hit.failure) {
    return {{failure->name, strfmt("{} failed: {}.", failure->call, failure->description)}};
  }
  switch (hit.options.kind) {
    case Kind::CatchThrow: return {{"throw", "A C++ exception is thrown."}};
    case Kind::CatchRethrow: return {{"rethrow", "A C++ exception is thrown again."}};
    case Kind::CatchCatch: return {{"catch", "A C++ exception is caught."}};
    case Kind::CatchNan: return {{"NaN", strfmt("A kernel makes a {}.", hit.process_event)}};
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Exception> exception_of(Session& session, const Stop& stop) {
  if (stop.reason == Reason::Finding) return {{kind_of_finding(session, stop), stop.detail}};
  if (stop.reason == Reason::Signal) {
    return {{engine::signal_name(stop.code),
             stop.detail.empty() ? engine::signal_description(stop.code) : stop.detail}};
  }
  for (const BreakpointHit& hit : stop.hits) {
    if (std::optional<Exception> exception = exception_of(hit)) return exception;
  }
  return std::nullopt;
}

void StopTeller::resume(const std::string& command) {
  is_requesting_ = true;
  const ScopeExit done([this] { is_requesting_ = false; });
  session_.shell().execute(command);
}

void StopTeller::forget_references() {
  session_.frames().clear();
  session_.branches().clear();
}

void StopTeller::resumed(const engine::Thread& thread) {
  const bool is_alone = session_.is_non_stop();
  const auto moves = [&](const engine::Thread& other) {
    return !is_alone || session_.debugger().control().is_running(other);
  };
  std::erase_if(untold_, [&](const Stop& stop) { return moves(stop.thread); });
  std::erase_if(standing_, [&](const auto& entry) { return moves(entry.first); });
  result_.reset();
  forget_references();
  was_requested_ = is_requesting_;

  is_shown_stopped_ = false;
  const bool is_news = !std::exchange(is_running_, true) || is_alone;
  if (!is_news || is_requesting_) return;
  const engine::KnownThread* known = session_.debugger().process().threads().find(thread);
  session_.outbox().event("continued", {{"threadId", known != nullptr ? known->number : 1},
                                        {"allThreadsContinued", !is_alone}});
}

// The editor shows where the program is. The console gets the stops that have more to say.
bool StopTeller::wants_text_of(const Stop& stop) {
  if (stop.reason == Reason::Exited) return false;
  if (!was_requested_ || !stop.detail.empty()) return true;
  return stop.reason == Reason::Signal || stop.reason == Reason::Killed ||
         std::ranges::any_of(stop.hits, [](const BreakpointHit& hit) {
           return hit.is_event() || !hit.error.empty();
         });
}

void StopTeller::stopped(const Stop& stop) {
  untold_.push_back(stop);
  if (at_next_stop_) std::exchange(at_next_stop_, nullptr)();
}

void StopTeller::returned(size_t history_number, const values::Value& /*value*/) {
  result_.emplace(session_.debugger().focus().thread(), history_number);
}

const Stop* StopTeller::stop_of(const engine::Thread& thread) const {
  const auto found = standing_.find(thread);
  return found != standing_.end() ? &found->second : nullptr;
}

std::optional<size_t> StopTeller::result_of(const engine::Thread& thread) const {
  return result_ && result_->first == thread ? std::optional(result_->second) : std::nullopt;
}

void StopTeller::tell_news() {
  if (session_.has_process()) tell_of_process();
  for (const Stop& stop : std::exchange(untold_, {})) {
    if (stop.ends_process()) {
      tell_end(stop);
    } else if (session_.has_process()) {
      tell(stop);
    }
  }
  // The console can kill it or let it go.
  if (process_ != 0 && !session_.has_process()) terminate();
}

void StopTeller::tell_of_process() {
  engine::Debugger& debugger = session_.debugger();
  engine::Process& process = debugger.process();
  Outbox& outbox = session_.outbox();
  if (std::exchange(process_, process.host().pid()) != process_) {
    visited_.clear();
    Json body = {{"name", debugger.launch_path()}, {"pointerSize", 64}};
    if (debugger.is_live()) {
      body.update({{"systemProcessId", process_},
                   {"isLocalProcess", true},
                   {"startMethod", debugger.is_attached() ? "attach" : "launch"}});
    }
    outbox.event("process", std::move(body));
  }

  // Waves come and go by the million, and are only ever listed.
  std::set<int> now;
  for (const pid_t id : process.host().threads())
    now.insert(process.known(engine::Thread::of_host(id)).number);
  for (const int number : host_threads_) {
    if (!now.contains(number)) outbox.event("thread", {{"reason", "exited"}, {"threadId", number}});
  }
  for (const int number : now) {
    if (host_threads_.contains(number)) continue;
    outbox.event("thread", {{"reason", "started"}, {"threadId", number}});
  }
  host_threads_ = std::move(now);
}

void StopTeller::tell_end(const Stop& stop) {
  constexpr int kShellsSignalBase = 128;
  Outbox& outbox = session_.outbox();
  outbox.flush_program_output();
  const bool has_exited = stop.reason == Reason::Exited;
  if (has_exited) outbox.print(strfmt("The program exited with code {}.\n", stop.code));
  outbox.event("exited", {{"exitCode", has_exited ? stop.code : kShellsSignalBase + stop.code}});
  terminate();
}

void StopTeller::terminate() {
  forget_references();
  if (!std::exchange(has_terminated_, true)) session_.outbox().event("terminated");
}

void StopTeller::tell(const Stop& stop) {
  engine::Debugger& debugger = session_.debugger();
  if (session_.setup().is_without_debugging && stop.reason != Reason::Interrupted) {
    return resume("continue");
  }
  if (stop.reason == Reason::ThreadExited) {
    const std::string text = strfmt("The {} has ended", stop.thread.is_wave() ? "wave" : "thread");
    session_.outbox().print(text + ".\n");
    if (session_.is_non_stop()) return;
    // The client needs some thread to show.
    const std::vector<pid_t> hosts = debugger.process().host().threads();
    if (hosts.empty()) return resume("continue");
    debugger.focus().select_thread(engine::Thread::of_host(hosts.front()));
    return send_stopped(debugger.focus().thread(), {{"reason", "step"}, {"description", text}});
  }
  standing_.insert_or_assign(stop.thread, stop);
  send_stopped(stop.thread, explain(stop));
}

Json StopTeller::explain(const Stop& stop) {
  const bool is_entry = std::exchange(expects_entry_, false);
  Json body = explain_hits(stop);
  if (const std::optional<Exception> exception = exception_of(session_, stop)) {
    body.update({{"reason", "exception"},
                 {"description", "Paused on " + exception->name},
                 {"text", exception->name}});
  } else if (is_entry && !stop.hits.empty() && stop.hits.back().options.is_temporary) {
    body["reason"] = "entry";
  } else if (stop.hits.empty()) {
    body["reason"] = stop.reason == Reason::Interrupted ? "pause" : "step";
    if (!stop.detail.empty()) body["description"] = stop.detail;
  }
  return body;
}

Json StopTeller::explain_hits(const Stop& stop) {
  if (stop.hits.empty()) return Json::object();
  const BreakpointHit& first = stop.hits.front();
  const std::string reason =
      first.watch ? "data breakpoint" : session_.breakpoints().reason_for(first.number);
  Json body = {{"reason", reason}};
  for (const BreakpointHit& hit : stop.hits) {
    if (const std::optional<int> id = session_.breakpoints().id_of(hit.number))
      body["hitBreakpointIds"].push_back(*id);
  }
  if (first.watch && first.watch->has_left_scope) {
    body["description"] = "The watched variable has gone out of scope";
  } else if (stop.thread.is_wave() && stop.lanes != 0) {
    body["text"] = strfmt("Hit by {} {}", std::has_single_bit(stop.lanes) ? "lane" : "lanes",
                          engine::lane_ranges(stop.lanes));
  }
  return body;
}

void StopTeller::show_focus(const std::string& reason, const std::string& description) {
  if (!untold_.empty() || !session_.debugger().view().has_frame()) return;
  const engine::KnownThread thread = session_.debugger().focus().thread();
  tell_of_process();
  // A client that sees a second thread stop may resume it unasked.
  if (is_shown_stopped_ && !session_.is_non_stop())
    session_.outbox().event("continued",
                            {{"threadId", thread.number}, {"allThreadsContinued", true}});
  forget_references();
  send_stopped(thread, {{"reason", reason}, {"description", description}});
}

void StopTeller::send_stopped(const engine::Thread& thread, Json body) {
  constexpr size_t kMostVisited = 4;
  if (thread.is_wave()) {
    std::erase(visited_, thread);
    visited_.push_front(thread);
    if (visited_.size() > kMostVisited) visited_.pop_back();
  }
  is_running_ = false;
  is_shown_stopped_ = true;
  body["threadId"] = session_.debugger().process().known(thread).number;
  body["allThreadsStopped"] = !session_.is_non_stop();
  session_.outbox().event("stopped", std::move(body));
}

}  // namespace wavestep::dap
