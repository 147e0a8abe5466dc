#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "support/unique_fd.h"
#include "wire/debug_trap.h"

namespace wavestep::vgpu {

/// The exceptions that a debugger has yet to clear. Any thread may use it, under any lock.
class ExceptionBoard {
 public:
  struct Source {
    /// In the order in which they are reported.
    enum class Kind { Queue, Device, Process };

    Kind kind = Kind::Process;
    uint32_t queue_id = 0;
    uint32_t gpu_id = 0;

    static Source queue(const wire::QueueEntry& entry) {
      return {Kind::Queue, entry.queue_id, entry.gpu_id};
    }
    static Source device(uint32_t gpu_id) { return {Kind::Device, 0, gpu_id}; }
    auto operator<=>(const Source&) const = default;
  };

  /// A byte is written to `notifier` when there is news of the `subscribed` exceptions.
  ExceptionBoard(UniqueFd notifier, wire::ExceptionMask subscribed)
      : notifier_(std::move(notifier)), subscribed_(subscribed) {}

  void subscribe(wire::ExceptionMask exceptions);
  bool is_subscribed(wire::Exception exception);
  void raise(Source source, wire::Exception exception);
  /// Gives what the source had before.
  wire::ExceptionMask clear(Source source, wire::ExceptionMask exceptions);
  wire::ExceptionMask status_of(Source source) { return clear(source, 0); }
  /// The first that has a subscribed exception.
  std::optional<Source> next_source();

 private:
  std::optional<Source> find_subscribed() const;
  void notify() const;

  std::mutex mutex_;
  const UniqueFd notifier_;
  wire::ExceptionMask subscribed_;
  std::map<Source, wire::ExceptionMask> raised_;
};

}  // namespace wavestep::vgpu
