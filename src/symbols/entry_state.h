#pragma once

#include <optional>

#include "support/lane_mask.h"
#include "symbols/location.h"
#include "symbols/symbolic_wave.h"

namespace wavestep::symbols {

/// Where a GPU function has, at one instruction, what the registers held when it was called. Each
/// `frame` is one that stands at that instruction, and locations are to be read through it.
class EntryState {
 public:
  /// `call` is that of a frame that is waiting for its callee.
  explicit EntryState(SymbolicWave wave, std::optional<Survivors> call = {})
      : wave_(std::move(wave)), call_(call) {}

  /// Undefined if the value is lost.
  Location locate(RegisterId id, FrameAccess& frame) const;
  Location return_address(FrameAccess& frame) const;
  std::optional<uint32_t> stack_pointer(FrameAccess& frame) const;
  /// EXEC. A function keeps it in pieces while its lanes diverge, and this puts them together.
  std::optional<LaneMask> calling_lanes(FrameAccess& frame) const;

  /// For a frame in a call: whether it will get the register back. What its callee had in any
  /// other may have been put there by a function that has since made a tail call.
  bool gets_back(RegisterId id) const;
  /// False if the frame's stack and frame pointers cannot be this function's.
  bool fits(FrameAccess& frame) const;

 private:
  /// Calls `visit(word, location)` for each known word in registers and, with a stack pointer, in
  /// memory, until that gives true.
  template <class Visit>
  void find_word(std::optional<uint32_t> stack_pointer, Visit visit) const;
  Location locate_scalars(unsigned first, unsigned count, FrameAccess& frame) const;
  Location locate_vector(unsigned index, FrameAccess& frame) const;

  SymbolicWave wave_;
  std::optional<Survivors> call_;
};

}  // namespace wavestep::symbols
