#pragma once

#include <csignal>
#include <thread>
#include <utility>

#include "support/scope_exit.h"

namespace wavestep {

/// Signals are for the thread that runs commands. Threads that this one starts get none either.
template <class Work>
std::thread thread_without_signals(Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  return std::thread(std::move(work));
}

}  // namespace wavestep
