#pragma once

#include <cstdint>
#include <optional>

#include "shim/graph_queries.h"
#include "wire/hip_log.h"

namespace wavestep::shim {

/// Made on first use.
wire::HipLog& hip_log();

/// The call that this thread is in, or null.
wire::Call* current_call();

/// What a call was given or gave back. Fields that do not apply to it are zero.
struct Operands {
  uint64_t subject = 0;  ///< The memory that is written, allocated or freed.
  uint64_t source = 0;
  uint64_t size = 0;  ///< In bytes.
  bool has_size = false;
  bool has_variable = false;
  uint64_t stream = 0;
  uint64_t start_event = 0, stop_event = 0;  ///< That a launch records.
  uint64_t graph = 0;
  uint64_t destination_graph = 0;  ///< That gets a node, or is the new clone.
  uint64_t instance = 0;
  uint64_t node = 0;
  uint64_t parameters = 0;  ///< Points to the structure that HIP has for the node's kind.
  bool is_enabled = false;
  bool has_stream = false;

  /// One end of a copy or fill that has rows.
  struct Side {
    uint64_t pitch = 0;
    uint64_t rows_in_slice = 0;
  };
  Side to, from;
  uint64_t rows = 1, slices = 1;  ///< Both are factors of the size.
  uint64_t to_variable = 0, from_variable = 0;
  uint64_t offset = 0;  ///< In the variable.
};

/// Puts a HIP call in the log, with what it does to allocations and graphs, and ties to it the
/// packets that this thread writes while it lasts. A call that HIP makes to itself is part of the
/// outer one.
class [[nodiscard]] LoggedCall {
 public:
  /// `operands` outlive this object, and have the results by the time of `finish`.
  LoggedCall(const char* function, wire::CallKind kind, const void* return_address,
             const Operands& operands);
  LoggedCall(const LoggedCall&) = delete;
  LoggedCall& operator=(const LoggedCall&) = delete;

  void finish(bool has_succeeded);

 private:
  void prepare();
  void commit();
  void roll_back();

  const Operands& operands_;
  const char* function_;
  wire::Call call_;                         ///< Its number is zero if it is not logged.
  std::optional<Capture> capture_;          ///< As it was before the call.
  wire::Allocation* allocation_ = nullptr;  ///< That it is to free.
};

}  // namespace wavestep::shim
