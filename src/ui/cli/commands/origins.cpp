#include <algorithm>
#include <set>

#include "engine/check/reports.h"
#include "engine/history/search_progress.h"
#include "engine/provenance/origin.h"
#include "engine/provenance/question.h"
#include "engine/provenance/race_side.h"
#include "support/text.h"
#include "ui/cli/commands/commands.h"
#include "values/expression.h"

namespace wavestep::cli {
namespace {

using engine::Hop;

/// Prints hops as they are found. Past the first few, it folds those that a loop repeats.
class HopPrinter {
 public:
  void add(const Hop& hop) {
    constexpr size_t kUnfolded = 12;
    ++count_;
    if (!kinds_.insert(hop.kind).second && count_ > kUnfolded) return void(++folded_);
    unfold(count_ - 1);
    say("{:3}  {}", count_, printable(hop.text));
  }
  void finish() { unfold(count_); }

 private:
  void unfold(size_t last) {
    if (folded_ != 0) say("     ... hops {} to {} repeat places above", last - folded_ + 1, last);
    folded_ = 0;
  }

  std::set<std::string> kinds_;
  size_t count_ = 0;
  size_t folded_ = 0;
};

/// Lets Ctrl-C end a search, and says once a second how far back it has come.
auto progress_teller(Shell& shell, target::Recording& recording) {
  return [&shell, progress = engine::SearchProgress(recording, target::Heading::Backward)](
             auto reached) mutable {
    shell.check_interrupt();
    if (const auto report = progress.report(static_cast<target::Moment>(reached))) {
      say("{}", *report);
      flush_output();
    }
  };
}

findings::ValueQuestion ask_about(Shell& shell, std::string_view expression) {
  engine::Debugger& debugger = shell.debugger();
  const engine::View view = shell.frame_view();
  const values::Value value = values::evaluate(expression, view.context());
  findings::ValueQuestion question =
      engine::question_about(value, view, debugger.process(), debugger.focus().thread());
  const std::string text = values::format_value(value, view.context(), shell.settings().print);
  // A NaN's sign and payload say nothing of where it came from.
  say("{} = {}", expression, question.is_special && text.find("nan") != text.npos ? "nan" : text);
  return question;
}

void origin(Shell& shell, std::string_view expression) {
  if (expression.empty()) fail("Argument required (an expression).");
  engine::Debugger& debugger = shell.debugger();
  target::Recording& recording = debugger.recording();
  findings::ValueQuestion question = ask_about(shell, expression);
  question.progress = progress_teller(shell, recording);
  const engine::Thread thread = debugger.focus().thread();

  std::vector<Hop>& hops = shell.memory().hops;
  hops.clear();
  shell.memory().hops_process = debugger.process().host().pid();
  HopPrinter printer;
  engine::find_origin(debugger.process(), recording, std::move(question),
                      thread.is_wave() ? std::optional(thread.wave) : std::nullopt,
                      [&](const Hop& hop) { printer.add(hops.emplace_back(hop)); });
  printer.finish();
}

void travel_to(Shell& shell, const Hop& hop) {
  engine::Debugger& debugger = shell.debugger();
  debugger.travel_to(hop.moment.value(), hop.wave, hop.lane);
  if (hop.wave) debugger.focus().enter_inlined_calls();
  debugger.focus().select_level(engine::users_frame(debugger.view().stack()).level);
  show_arrival(shell);
}

void go_to_hop(Shell& shell, std::string_view argument) {
  if (argument.empty()) fail("Argument required (the number of a hop).");
  engine::Debugger& debugger = shell.debugger();
  debugger.recording();
  const std::vector<Hop>& hops = shell.memory().hops;
  if (hops.empty() || shell.memory().hops_process != debugger.process().host().pid())
    fail("There are no hops yet. Use \"origin EXPRESSION\" first.");
  const int64_t number = shell.evaluate_integer(argument);
  if (number < 1 || std::cmp_greater(number, hops.size()))
    fail("The hops are numbered from 1 to {}.", hops.size());
  if (!hops[number - 1].moment) fail("Hop {} is no moment of the GPU's history.", number);
  travel_to(shell, hops[number - 1]);
}

/// Those of the latest, the culprit first.
std::vector<findings::Party> parties_to_race(engine::Debugger& debugger) {
  std::vector<findings::Party> parties;
  if (const auto& reports = debugger.control_settings().reports) {
    for (engine::Report& report : reports->all()) {
      if (report.kind == findings::Kind::Race && !report.is_suppressed)
        parties = std::move(report.parties);
    }
  }
  if (parties.size() < 2) fail("No race has been found. Use \"set check on\" before \"run\".");
  return parties;
}

void go_to_other_side(Shell& shell, std::string_view arguments) {
  if (!arguments.empty()) fail("Junk at end of arguments.");
  engine::Debugger& debugger = shell.debugger();
  target::Recording& recording = debugger.recording();
  const std::vector<findings::Party> parties = parties_to_race(debugger);
  const bool is_there = debugger.focus().thread().wave.id == target::WaveId{parties[1].wave};
  const Hop side = engine::find_side_of_race(
      debugger.process(), recording, parties[is_there ? 0 : 1], progress_teller(shell, recording));
  travel_to(shell, side);
  if (!side.wave) say("The GPU is at {}. The host is shown as it is now.", printable(side.text));
}

}  // namespace

std::vector<Command> origin_commands() {
  return {
      {"origin",
       origin,
       "EXPRESSION",
       "Follow a value back through copies, stores and loads, one line a hop.\nA NaN or an "
       "infinity is followed to the operation that first made it. It needs \"record\".",
       "origin host[37]",
       {},
       Completes::Expression},
      {"origin goto", go_to_hop, "N", "Travel to a hop of the last \"origin\".", "origin goto 3"},
      {"origin race", go_to_other_side, "",
       "Travel to the other side of the race that \"set check on\" found last.\nFrom there it goes "
       "back to the first side.",
       "origin race"},
  };
}

}  // namespace wavestep::cli
