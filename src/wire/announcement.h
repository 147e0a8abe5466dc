#pragma once

#include <csignal>

// A real driver tells a debugger nothing of other processes than the one that it debugs. So if this
// variable is set, a process that starts the runtime says so to its tracer, with a signal to
// itself.

namespace wavestep::wire {

constexpr const char* kAnnounceVariable = "WAVESTEP_ANNOUNCE";
constexpr int kAnnounceSignal = SIGURG;  ///< Ignored, should there be no tracer.
constexpr int kAnnounceValue = 0x57617665;

inline bool is_announcement(const siginfo_t& info) {
  return info.si_signo == kAnnounceSignal && info.si_code == SI_QUEUE &&
         info.si_value.sival_int == kAnnounceValue;
}

}  // namespace wavestep::wire
