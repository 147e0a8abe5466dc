#include "support/text.h"
#include "ui/cli/commands/commands.h"

namespace wavestep::cli {
namespace {

void show_signals(Shell& shell, const std::vector<int>& signals) {
  say("Signal        Stop\tPrint\tPass to program\tDescription");
  for (const int signal : signals) {
    const auto word = [](bool is_set) { return is_set ? "Yes" : "No"; };
    const auto [stop, print, pass] = shell.debugger().signals()[signal];
    say("{:<14}{}\t{}\t{}\t\t{}", engine::signal_name(signal), word(stop), word(print), word(pass),
        engine::signal_description(signal));
  }
}

int signal_argument(std::string_view word) {
  const int signal = engine::signal_named(word).value_or(parse_decimal<int>(word).value_or(0));
  if (signal < 1 || signal > engine::kLastSignal)
    fail("Unrecognized signal or flag word: \"{}\".", word);
  return signal;
}

void handle(Shell& shell, std::string_view arguments) {
  using Handling = engine::SignalPolicy::Handling;
  static const std::map<std::string_view, void (*)(Handling&)> kActions = {
      {"stop", [](Handling& how) { how.stop = how.print = true; }},
      {"nostop", [](Handling& how) { how.stop = false; }},
      {"print", [](Handling& how) { how.print = true; }},
      {"noprint", [](Handling& how) { how.stop = how.print = false; }},
      {"pass", [](Handling& how) { how.pass = true; }},
      {"nopass", [](Handling& how) { how.pass = false; }},
      {"noignore", [](Handling& how) { how.pass = true; }},
      {"ignore", [](Handling& how) { how.pass = false; }},
  };
  std::vector<int> signals;
  std::vector<void (*)(Handling&)> actions;
  while (!arguments.empty()) {
    const std::string_view word = take_word(arguments);
    if (const auto action = kActions.find(word); action != kActions.end()) {
      actions.push_back(action->second);
    } else {
      signals.push_back(signal_argument(word));
    }
  }
  if (signals.empty()) fail("Argument required (signal to handle).");
  for (const int signal : signals) {
    for (const auto action : actions) action(shell.debugger().signals()[signal]);
  }
  if (shell.is_interactive()) show_signals(shell, signals);
}

void info_signals(Shell& shell, std::string_view arguments) {
  std::vector<int> signals;
  for (int signal = 1; signal <= engine::kLastSignal; ++signal) {
    if (arguments.empty() || signal == signal_argument(arguments)) signals.push_back(signal);
  }
  show_signals(shell, signals);
}

}  // namespace

std::vector<Command> signal_commands() {
  return {
      {"handle", handle, "SIGNAL... [no]stop [no]print [no]pass",
       "Say what to do when a host thread or a wave gets a signal.",
       "handle SIGUSR1 nostop noprint pass"},
      {"info signals",
       info_signals,
       "[SIGNAL]",
       "Show what is done with each signal.",
       "info signals SIGSEGV",
       {"handle"}},
  };
}

}  // namespace wavestep::cli
