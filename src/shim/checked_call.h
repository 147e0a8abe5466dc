#pragma once

#include <array>

#include "shim/logged_call.h"
#include "wire/memory_note.h"

namespace wavestep::shim {

/// Tells the memory checks what a HIP call does, if they are on. It is made before the call is
/// logged, and used while it is.
class CheckedCall {
 public:
  /// `arguments` outlive this object, and have the results by the time of `finish`.
  CheckedCall(wire::CallKind kind, const Operands& arguments);

  void start();
  /// A pool hands out memory again as soon as it is freed, which would hide stale pointers. If the
  /// call has been given such memory, this keeps it, and the call is to be repeated.
  bool sets_aside_result();
  /// Gives false if there was nothing to give back to the pool.
  bool give_back();
  void finish(bool has_succeeded);

 private:
  void send(wire::MemoryNote note) const;
  void send_copy(wire::MemoryNote::Verb verb, uint64_t address, Operands::Side side) const;
  void send_copy_of_variable(wire::MemoryNote::Verb verb, uint64_t variable) const;
  void send_copies_of_graph() const;

  const wire::CallKind kind_;
  const Operands& arguments_;
  bool is_checked_;
  uint64_t allocated_by_ = 0;
  std::array<uint64_t, 8> set_aside_{};
  size_t set_aside_count_ = 0;
};

}  // namespace wavestep::shim
