#pragma once

#include <optional>
#include <string_view>

#include "engine/inspect/view.h"

namespace wavestep::engine {

/// Where an expression was first evaluated, so that its names mean the same after the focus and the
/// program have moved. That is a place in the code and, if the expression depends on them, a
/// thread, a lane, a call and a block.
class Binding {
 public:
  /// `thread` is null unless `view` has a frame.
  Binding(std::string_view expression, const Surroundings& surroundings, const KnownThread* thread,
          const View& view);

  const std::optional<KnownThread>& thread() const { return thread_; }
  /// Whether its thread's process has gone, so that it will never be in scope again.
  bool is_orphaned(const Surroundings& surroundings) const;
  /// Nothing if the thread has ended, or the call or the block is not under way. The thread must
  /// be halted.
  std::optional<View> view(const Surroundings& surroundings) const;

 private:
  const symbols::Module* module_ = nullptr;
  symbols::CodeSite site_;

  std::optional<KnownThread> thread_;
  pid_t process_ = 0;
  int64_t depth_ = 0;
  const symbols::Scope* scope_ = nullptr;  ///< The innermost that declares one of its names.
};

}  // namespace wavestep::engine
