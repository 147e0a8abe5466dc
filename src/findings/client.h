#pragma once

#include <atomic>
#include <cstdint>

#include "findings/finding.h"

namespace wavestep::findings {

class MemoryFacts;
class OrderFacts;

struct Receipt {
  /// The check adds one for each work-item that hits the bug, the first included. It lasts as long
  /// as the client, and findings that are one bug share it.
  std::atomic<uint64_t>* count = nullptr;
  /// A debugger wants `Finding::wave` stopped. This holds for this occurrence alone.
  bool stops = false;
};

/// The program's own dispatches so far, which the checks count.
struct Progress {
  std::atomic<uint64_t> launches = 0;
  std::atomic<uint64_t> workgroups = 0;
  std::atomic<uint64_t> finished_workgroups = 0;
};

/// Whoever has asked for one process to be checked. Any of the GPU's threads may call it, with or
/// without the device's lock.
class Client {
 public:
  virtual ~Client() = default;

  virtual Kinds kinds() const = 0;
  virtual MemoryFacts& memory_facts() = 0;
  virtual OrderFacts& order_facts() = 0;
  virtual Progress& progress() = 0;

  /// Slow, because it finds names: a check calls it once for each place in the machine code, and
  /// keeps the receipt.
  virtual Receipt add(const Finding& finding) = 0;
};

}  // namespace wavestep::findings
