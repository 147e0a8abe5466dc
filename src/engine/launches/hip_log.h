#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/program/program.h"
#include "wire/hip_log.h"

namespace wavestep::engine {

/// Reads what the shim has written down in a program, which may be running, and may have damaged
/// it. What cannot be read is missing from the answers, and nothing throws.
class HipLog {
 public:
  /// Gives the number of bytes read from the program's memory.
  using Reader = std::function<size_t(uint64_t address, ByteSpan out)>;

  struct Site {
    std::string function;
    std::vector<uint64_t> return_addresses;  ///< Innermost first.
  };
  struct Kernel {
    std::string linkage_name;
    std::vector<wire::Kernel::Argument> arguments;  ///< Empty if they are not known.
  };

  HipLog(const Program& program, Reader read) : program_(program), read_(std::move(read)) {}

  const Program& program() const { return program_; }

  std::optional<wire::Call> call(uint64_t number) const;
  std::optional<wire::Call> last_call_of(pid_t thread) const;
  /// The call that wrote a packet to the queue whose ring is at this address.
  std::optional<wire::Call> writer_of(uint64_t ring, uint64_t packet) const;
  /// The call whose transfer is the oldest unfinished one that reads or writes the address.
  /// Transfers have the GPU's addresses for pinned memory, which `for_host` turns into the host's.
  std::optional<wire::Call> mover_of(uint64_t address,
                                     const std::function<uint64_t(uint64_t)>& for_host) const;
  /// The same for a transfer between two addresses. It looks only past the step `finished`, which
  /// it moves on as far as all transfers are.
  std::optional<wire::Call> mover_of(uint64_t to, uint64_t from, uint64_t& finished) const;

  /// The calls of all the transfers that have written `to` or read `from`, finished or not. Where
  /// some did both, only those.
  std::vector<wire::Call> movers_of(uint64_t to, std::optional<uint64_t> from) const;

  /// Those of a call's steps that come after the step `after`. Nothing if some are overwritten.
  std::optional<std::vector<wire::Step>> steps_of(const wire::Call& call, uint64_t after = 0) const;
  /// Those that are left of the entries after the one with this number.
  std::vector<wire::Ordering> orderings_after(uint64_t number) const;
  /// Those that are left, the oldest first.
  std::vector<wire::Movement> movements() const;
  /// Whether the program has made any call into HIP that the shim has seen.
  bool exists() const { return member_at(0) != 0; }
  std::vector<wire::Queue> queues() const;
  /// The index of the first packet that the GPU is not through with.
  uint64_t read_index(const wire::Queue& queue) const;
  bool is_finished(const wire::Step::Transfer& transfer) const;

  std::vector<wire::Allocation> allocations() const;
  /// In ascending order of number.
  std::vector<wire::Instance> instances() const;

  std::optional<Site> site(uint64_t address) const;
  std::optional<Kernel> kernel(uint64_t address) const;

  template <class T>
  std::optional<T> read(uint64_t address) const {
    T object{};
    if (read_(address, writable_bytes_of(object)) != sizeof object) return std::nullopt;
    return object;
  }
  /// Empty unless all can be read.
  template <class T>
  std::vector<T> read_array(uint64_t address, uint64_t count) const {
    constexpr uint64_t kMaxBytes = uint64_t{256} << 20;
    std::vector<T> array(count <= kMaxBytes / sizeof(T) ? count : 0);
    const ByteSpan bytes = std::as_writable_bytes(std::span(array));
    if (!bytes.empty() && read_(address, bytes) != bytes.size()) array.clear();
    return array;
  }

 private:
  template <class Entry>
  class Ring;

  /// The address of a member of the log. Zero while there is no log.
  uint64_t member_at(size_t offset) const;
  Ring<wire::Call> calls() const;
  Ring<wire::Step> steps() const;

  const Program& program_;
  Reader read_;
};

}  // namespace wavestep::engine
