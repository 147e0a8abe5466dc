#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/process/process.h"
#include "symbols/location.h"

namespace wavestep::symbols {
class EntryState;
}  // namespace wavestep::symbols

namespace wavestep::engine {

/// One real call on a thread's stack, as one lane sees it. Inlined calls share their caller's.
/// Valid until the thread moves.
class Activation final : public symbols::FrameAccess {
 public:
  /// The innermost.
  Activation(Process& process, const Thread& thread, unsigned lane);

  /// Null for the outermost, or if the stack cannot be followed, which `problem` then explains.
  /// The caller refers to this activation.
  std::unique_ptr<Activation> make_caller();
  const std::string& problem() const { return problem_; }

  Process& process() const { return process_; }
  const Thread& thread() const { return thread_; }
  uint64_t pc() const { return pc_; }
  /// Whether `pc` is where a call returns to, and so may belong to the next line or function.
  bool is_in_call() const { return is_in_call_; }
  uint64_t lookup_pc() const { return pc_ - (is_in_call_ ? 1 : 0); }
  const Image* image() const { return image_; }
  /// Only with an image.
  symbols::FrameContext context() { return {*this, image_->bias, lookup_pc() - image_->bias}; }

  bool is_signal_trampoline();
  /// Whether the lane is on now, in the innermost call.
  bool lane_is_active() const { return has_lane(process_.active_lanes(thread_), lane_); }
  /// The lanes of a wave that made this call. Nothing in a kernel, or if they are not known.
  std::optional<LaneMask> calling_lanes();
  /// False in a call that other lanes made while this one was off. Its locals there are garbage.
  bool includes_lane();
  /// Stays the same for the life of the call, and is greater in the calls that it makes.
  int64_t depth();

  std::optional<Bytes> read_register(RegisterId id) override;
  void write_register(RegisterId id, ByteView value) override;
  size_t read_memory(Address address, ByteSpan out) override;
  size_t write_memory(Address address, ByteView data) override;
  unsigned lane() override { return lane_; }
  unsigned lane_count() override { return thread_.is_wave() ? thread_.wave.lane_count : 1; }
  std::optional<uint64_t> kernel_entry() override;
  std::optional<uint64_t> thread_local_block(const symbols::Module& module) override;

 private:
  /// How to find the caller's registers.
  struct Unwound {
    symbols::CallerState state;
    bool is_complete = true;  ///< If not, a register without a rule is lost, not unchanged.
    std::shared_ptr<const symbols::EntryState> analysis;  ///< If set, it gives all the rules.
  };

  Activation(Activation& callee, uint64_t pc);

  const std::optional<Unwound>& unwound();
  std::optional<Unwound> unwind_by_history();
  std::optional<Unwound> unwind_by_analysis();
  std::optional<Unwound> unwind_by_convention();
  /// Whether a caller that the analysis has led to bears that out.
  bool is_plausible_caller();
  bool is_in_kernel() const;
  /// Where the caller's value of a register is. Nothing if no rule names it.
  std::optional<symbols::Location> saved_location(RegisterId id);
  std::optional<uint64_t> read_word(RegisterId id);
  size_t register_size(RegisterId id);
  /// The wave's calls up to the one that began this activation, if the back end saw them.
  std::optional<std::span<const target::CallRecord>> calls();

  Process& process_;
  Thread thread_;
  unsigned lane_;
  Activation* callee_ = nullptr;
  size_t level_ = 0;
  uint64_t pc_;
  bool is_in_call_ = false;
  const Image* image_;

  std::optional<std::optional<Unwound>> unwound_;
  std::shared_ptr<const std::vector<target::CallRecord>> history_;
  std::string problem_;
  std::vector<std::pair<RegisterId, std::optional<Bytes>>> registers_;
};

}  // namespace wavestep::engine
