#pragma once

#include <cstdint>
#include <optional>

#include "symbols/location.h"
#include "symbols/stack_value.h"

namespace wavestep::symbols {

/// What GPU compilers leave unsaid when they describe a variable.
struct GpuConventions {
  /// What s32 and s33 are divided by to give an address in one lane's private memory.
  unsigned stack_scale = 1;
  /// These tell a register that holds the variable from one that holds its address.
  bool is_optimized = false;
  bool fits_register = false;
};

/// What an expression can refer to. The defaults know nothing beyond the frame.
class ExpressionContext {
 public:
  explicit ExpressionContext(FrameAccess& frame, uint64_t load_bias = 0)
      : frame(frame), load_bias(load_bias) {}
  virtual ~ExpressionContext() = default;

  virtual std::optional<Address> cfa() { return std::nullopt; }
  /// The location that DW_AT_frame_base gives.
  virtual Location frame_base() { return Location::undefined(); }
  virtual std::optional<uint64_t> thread_local_block() { return std::nullopt; }
  /// Where the value is that a register had when the function was entered.
  virtual Location entry_register(RegisterId /*id*/) { return Location::undefined(); }

  // These look into the expression's unit.
  virtual std::optional<uint64_t> indexed_address(uint64_t /*index*/) { return std::nullopt; }
  virtual std::optional<StackType> base_type(uint64_t /*unit_offset*/) { return std::nullopt; }
  virtual std::optional<Bytes> procedure(uint64_t /*unit_offset*/) { return std::nullopt; }

  FrameAccess& frame;
  uint64_t load_bias;
  /// Set for a variable in GPU code. Call-frame information means just what it says.
  std::optional<GpuConventions> gpu;
};

/// Throws `Error` for a number that names no space of ours.
AddressSpace dwarf_address_space(uint64_t number);

/// Runs a DWARF expression, with LLVM's extensions for heterogeneous debugging. `initial` is on
/// the stack at the start. Never throws, and always ends: what goes wrong makes the result, or a
/// piece of it, undefined.
Location evaluate_location(ByteView expression, ExpressionContext& context,
                           std::optional<Address> initial = {});

}  // namespace wavestep::symbols
