#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "wire/hip_log.h"

namespace wavestep::engine {

/// How far each stream is known to have come, in numbers of `wire::Ordering` entries.
class StreamClock {
 public:
  bool has_reached(uint64_t stream, uint64_t number) const;
  void reach(uint64_t stream, uint64_t number);
  /// In every stream.
  void reach_all(uint64_t number);
  void join(const StreamClock& other);

 private:
  uint64_t floor_ = 0;
  std::vector<std::pair<uint64_t, uint64_t>> above_;  ///< Streams past the floor, in order.
};

/// Where a call's work stands among all that the program has submitted.
struct StreamPosition {
  uint64_t stream = 0;
  uint64_t number = 0;
  StreamClock past;

  bool follows(const StreamPosition& other) const {
    return past.has_reached(other.stream, other.number);
  }
};

/// Works out happens-before between HIP calls from the shim's entries.
///
/// The host counts as one thread, because what its threads tell each other cannot be seen, and all
/// GPUs share one null stream. Whatever is not known adds order.
class StreamOrder {
 public:
  /// Whether HIP can copy to or from an address without the host's help.
  using IsPinned = std::function<bool(uint64_t address)>;

  /// Entries come in ascending order. A gap stands for any calls at all.
  void add(const wire::Ordering& entry, const IsPinned& is_pinned);
  uint64_t last_number() const { return last_number_; }

  /// For work that is beginning now. Nothing if the entry is forgotten.
  std::optional<StreamPosition> position_of(uint64_t submission) const;

 private:
  /// What a stream may wait for besides its clock, in ascending order of breadth.
  enum class Gate : uint8_t { None, Host, Anything };

  struct Progress {
    StreamClock clock;
    Gate gate = Gate::None;

    void join(const Progress& other);
  };
  struct Stream {
    Progress progress;
    bool is_blocking = true;  ///< It is ordered with the null stream.
  };
  struct Submitted {
    uint64_t stream = 0;
    Progress progress;
  };

  /// The stream, with all that its next operation has to wait for.
  Progress& advance(uint64_t stream);
  void submit(uint64_t stream, bool anywhere);
  Progress progress_of_event(uint64_t event) const;
  void tell_host(const Progress& done);
  void finish(uint64_t stream);

  uint64_t last_number_ = 0;
  StreamClock host_;
  std::unordered_map<uint64_t, Stream> streams_;
  std::unordered_map<uint64_t, Progress> events_;
  std::map<uint64_t, Submitted> submitted_;
};

}  // namespace wavestep::engine
