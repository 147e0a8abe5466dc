#pragma once

#include <array>

#include "shim/logged_call.h"
#include "wire/memory_note.h"

namespace wavestep::shim {

/// A call's operands, with what only the memory checks need of them.
struct Arguments : Operands {
  /// One end of a copy or fill that has rows.
  struct Side {
    uint64_t pitch = 0;
    uint64_t rows_in_slice = 0;
  };

  Side to, from;
  uint64_t rows = 1, slices = 1;  ///< Both are factors of the size.
  uint64_t to_variable = 0, from_variable = 0;
  uint64_t offset = 0;  ///< In the variable.
  bool has_stream = false;
};

/// Tells the memory checks what a HIP call does, if they are on. It is made before the call is
/// logged, and used while it is.
class CheckedCall {
 public:
  /// `arguments` outlive this object, and have the results by the time of `finish`.
  CheckedCall(wire::CallKind kind, const Arguments& arguments);

  void start();
  /// A pool hands out memory again as soon as it is freed, which would hide stale pointers. If the
  /// call has been given such memory, this keeps it, and the call is to be repeated.
  bool sets_aside_result();
  /// Gives false if there was nothing to give back to the pool.
  bool give_back();
  void finish(bool has_succeeded);

 private:
  void send(wire::MemoryNote note) const;
  void send_copy(wire::MemoryNote::Verb verb, uint64_t address, Arguments::Side side) const;
  void send_copy_of_variable(wire::MemoryNote::Verb verb, uint64_t variable) const;
  void send_copies_of_graph() const;

  const wire::CallKind kind_;
  const Arguments& arguments_;
  bool is_checked_;
  uint64_t allocated_by_ = 0;
  std::array<uint64_t, 8> set_aside_{};
  size_t set_aside_count_ = 0;
};

}  // namespace wavestep::shim
