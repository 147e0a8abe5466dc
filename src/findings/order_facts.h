#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/address.h"

namespace wavestep::findings {

/// The HIP call that asked for a dispatch or a copy, with its place among the streams.
struct Submission {
  virtual ~Submission() = default;

  uint64_t call = 0;  ///< Its number.
  uint64_t site = 0;  ///< A `wire::CallSite`.
};

/// What the source says about an instruction that accesses memory.
struct AccessSource {
  enum class Atomicity : uint8_t {
    None,
    Movement,    ///< An atomic load, store, exchange or comparison.
    Arithmetic,  ///< Such as atomicAdd, whatever instructions it is made of.
  };

  bool is_known = false;
  Atomicity atomicity = Atomicity::None;
  /// Clang 15 makes a store of an exchange whose result is not used, and gives it the line of the
  /// instruction before.
  bool is_near_exchange = false;
};

/// Files and lines, from the kernel inwards.
using SourcePath = std::vector<std::pair<std::string, unsigned>>;

/// What the checks of order need to know about a process, besides what its GPU does. Any thread may
/// ask, and no answer is quick. Return addresses are innermost first.
class OrderFacts {
 public:
  virtual ~OrderFacts() = default;

  /// Whether the kernel is one of HIP's own, for copies and fills.
  virtual bool is_runtime_kernel(uint64_t entry) = 0;

  // Ask as the work begins, while the log still has it. Null if no known call is behind it.
  virtual std::shared_ptr<const Submission> packet_submission(uint64_t ring, uint64_t packet) = 0;
  virtual std::shared_ptr<const Submission> copy_submission(uint64_t to, uint64_t from) = 0;
  virtual std::shared_ptr<const Submission> call_submission(uint64_t call) = 0;

  /// Whether streams, events, the host or a graph's edges put either before the other, or may have.
  /// Both have touched the host's `address`, which tells apart the copies of one graph.
  virtual bool are_ordered(const Submission& one, const Submission& other, uint64_t address) = 0;

  /// Whether the program has allocated the host's `address`, as opposed to the runtime. This knows
  /// no device variables.
  virtual bool is_allocated(uint64_t address) = 0;
  /// Whether it lies in a device variable, or in an allocation that is no younger than `user`.
  virtual bool is_programs_memory(uint64_t address, const Submission* user) = 0;

  virtual AccessSource source_of_access(uint64_t pc, std::span<const uint64_t> returns) = 0;
  /// Empty without debug information.
  virtual SourcePath source_path(uint64_t pc, std::span<const uint64_t> returns) = 0;

  /// Whether, at this moment, nothing but the GPU can wake any of the host's threads.
  virtual bool host_is_blocked() = 0;
};

}  // namespace wavestep::findings
