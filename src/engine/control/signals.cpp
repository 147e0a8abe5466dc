#include "engine/control/signals.h"

#include <csignal>
#include <cstring>

#include "support/format.h"

namespace wavestep::engine {

std::string signal_name(int signal) {
  if (signal == SIGIO) return "SIGIO";
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? strfmt("SIG{}", name) : strfmt("SIG{}", signal);
}

std::string signal_description(int signal) {
  if (signal == SIGFPE) return "Arithmetic exception";
  const char* description = sigdescr_np(signal);
  return description != nullptr ? description : strfmt("Real-time event {}", signal);
}

std::optional<int> signal_named(std::string_view name) {
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    if (signal_name(signal) == name) return signal;
  }
  return std::nullopt;
}

SignalPolicy::SignalPolicy() {
  // glibc's threads use the first two real-time signals among themselves.
  for (const int routine :
       {SIGALRM, SIGURG, SIGIO, SIGVTALRM, SIGPROF, SIGCHLD, SIGWINCH, 32, 33}) {
    handling_[routine] = {.stop = false, .print = false};
  }
  for (const int ours : {SIGINT, SIGTRAP}) handling_[ours].pass = false;
}

}  // namespace wavestep::engine
