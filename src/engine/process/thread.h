#pragma once

#include <sys/types.h>

#include <string>
#include <tuple>

#include "symbols/scope.h"
#include "target/gpu_objects.h"

namespace wavestep::engine {

/// A host thread or a wave. It is only a name, and stays printable after what it names is gone.
struct Thread {
  pid_t host_id = 0;  ///< Zero for a wave.
  target::Wave wave;

  static Thread of_host(pid_t id) { return {.host_id = id}; }
  static Thread of_wave(const target::Wave& wave) { return {.wave = wave}; }

  bool is_wave() const { return host_id == 0; }
  bool operator==(const Thread& other) const {
    return host_id == other.host_id && wave.id == other.wave.id;
  }
  /// Host threads come first.
  auto operator<=>(const Thread& other) const {
    return std::tie(wave.id, host_id) <=> std::tie(other.wave.id, other.host_id);
  }
  bool shares_workgroup_with(const Thread& other) const {
    return is_wave() && other.is_wave() && wave.dispatch == other.wave.dispatch &&
           wave.workgroup == other.wave.workgroup;
  }
};

/// A thread that the user may have heard of.
struct KnownThread : Thread {
  int number = 0;
  uint64_t thread_pointer = 0;  ///< Of a host thread, once it has one.
  unsigned lane = 0;            ///< Each wave remembers the lane that was last in focus.
  const symbols::Function* entered = nullptr;  ///< See `Stack`.
};

}  // namespace wavestep::engine
