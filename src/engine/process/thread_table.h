#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "engine/process/thread.h"

namespace wavestep::engine {

/// Numbers host threads and waves in one sequence. Waves come and go by the million, so they get
/// numbers only when somebody looks.
class ThreadTable {
 public:
  /// Gives a thread the next number, unless it has one.
  KnownThread& add(const Thread& thread);
  void remove(const Thread& thread);
  /// Forgets every thread, but never uses a number again.
  void clear();
  /// Makes these the only waves.
  void set_waves(std::span<const target::Wave> waves);
  /// With this, a wave that comes back, as in a recording, has its number and lane again.
  void set_keeps_numbers(bool keeps);

  KnownThread* find(const Thread& thread);
  KnownThread* find(int number);
  const std::map<int, KnownThread>& by_number() const { return threads_; }
  /// Whether there has ever been more than one, from when on stops say which thread they are in.
  bool has_had_several() const { return next_number_ > 2; }

 private:
  std::map<int, KnownThread> threads_;
  std::unordered_map<uint64_t, int> numbers_;
  bool keeps_numbers_ = false;
  std::unordered_map<uint64_t, KnownThread> departed_;
  int next_number_ = 1;
};

}  // namespace wavestep::engine
