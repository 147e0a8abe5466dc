#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>

#include "findings/order_facts.h"
#include "vgpu/check/party.h"

namespace wavestep::vgpu {

/// A dispatch, or a packet of a copy engine's.
struct Work {
  uint32_t number = 0;  ///< From 1.
  std::shared_ptr<const findings::Submission> submission;
  Grid grid;
  /// A copy or fill, also one that a kernel of the runtime's does. It counts as one wave.
  bool is_transfer = false;
  uint64_t code_version = 0;

  std::atomic<bool> has_fenced = false;
  /// It has had word through memory from the host or another dispatch, so the works up to this one
  /// may be before it, whatever their streams.
  std::atomic<uint32_t> heard_of = 0;
};

/// The latest works. Older ones count as being before everything.
class Works {
 public:
  /// Gives it its number.
  void begin(const std::shared_ptr<Work>& work);
  /// Null if it is forgotten.
  std::shared_ptr<const Work> find(uint32_t number);

  /// A wave has acquired something from outside its dispatch.
  void hear(Work& work);
  /// A wave has released something that the host may be waiting for.
  void tell_host();

 private:
  std::mutex mutex_;
  std::deque<std::shared_ptr<Work>> latest_;
  std::atomic<uint32_t> last_number_ = 0;
  std::atomic<uint32_t> heard_of_by_all_ = 0;  ///< That are yet to begin.
};

}  // namespace wavestep::vgpu
