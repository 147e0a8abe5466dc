#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "support/bytes.h"
#include "support/dwarf_registers.h"
#include "target/gpu_objects.h"

namespace wavestep::target {

/// One step of a `HitFilter`. It computes a 64-bit number for every lane, from earlier steps `a`,
/// `b` and `c`. A lane's number is *doubtful* if it cannot be had, or comes from a doubtful one.
struct FilterStep {
  enum class Op : uint8_t {
    // Without operands.
    Constant,  ///< `immediate`
    Doubt,
    Register,  ///< The lane's 32 bits of register `immediate`.
    Lane,
    LaneCount,
    KernelEntry,
    ArgumentsAddress,
    // Along the axis `immediate`.
    WorkItemPosition,
    WorkgroupPosition,
    WorkgroupSize,
    GridSize,

    // With one.
    Load,           ///< `bits`, in whole bytes, at `a` in the address space `immediate`.
    Cut,            ///< `a` itself, as far as `bits` hold it.
    DecodeReal,     ///< From the encoding of a floating-point number of `immediate` bits.
    IntegerToReal,  ///< From a signed integer if `immediate` is set.
    RealToInteger,
    /// Has no result. Lanes in which `a` is zero drop out, and their later doubts do not count.
    Require,

    // With two. Comparisons give 0 or 1.
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,

    Select,  ///< `a ? b : c`, without the doubts of the one that is not chosen.
  };

  /// How a result is held, and what arithmetic takes its operands for. An integer is cut to `bits`
  /// and extended again. A real is a double, rounded to a float's precision if `bits` is 32.
  struct Format {
    enum class Kind : uint8_t { Unsigned, Signed, Real };

    Kind kind = Kind::Unsigned;
    uint8_t bits = 64;

    bool operator==(const Format&) const = default;
  };

  Op op = Op::Constant;
  Format format;
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t c = 0;
  uint64_t immediate = 0;

  bool operator==(const FilterStep&) const = default;
};

/// A wave at a breakpoint, as a filter sees it. On hardware, one read of its saved state has all
/// but the last two.
class WaveView {
 public:
  virtual ~WaveView() = default;

  virtual Dispatch dispatch() = 0;
  /// One word, or one for each lane. None if the wave has no such register.
  virtual std::span<const uint32_t> register_words(RegisterId id) = 0;
  virtual ByteView local_memory() = 0;
  virtual ByteView private_memory() = 0;  ///< Of all lanes, interleaved.
  virtual bool read_global(uint64_t address, ByteSpan out) = 0;

  Wave wave;
  Dim3 workgroup_size{};  ///< Of its own workgroup, which may be cut short by the grid's edge.
  LaneMask active_lanes = 0;
  uint64_t local_aperture = 0;
  uint64_t private_aperture = 0;
};

/// A necessary part of a breakpoint's condition, as a program that runs for all lanes at once. It
/// spares the debugger the hits that are surely false. An empty one wants every hit.
struct HitFilter {
  std::vector<FilterStep> steps;
  std::optional<WaveId> only_wave;
  std::vector<DispatchId> passed_dispatches;  ///< No wave of these is wanted.

  /// Whether an active lane meets every requirement, or is in doubt about the first that it does
  /// not meet. Any thread may ask.
  bool wants(WaveView& view) const;

  bool operator==(const HitFilter&) const = default;
};

/// Capability: the back end can drop hits itself.
class HitFilters {
 public:
  using BySite = std::map<uint64_t, std::vector<HitFilter>>;

  virtual ~HitFilters() = default;
  /// Replaces all filters, with effect on return. A breakpoint at one of these addresses stops only
  /// the waves that one of its filters wants.
  virtual void set_filters(BySite filters) = 0;
};

}  // namespace wavestep::target
