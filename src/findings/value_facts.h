#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/address.h"
#include "support/dwarf_registers.h"
#include "support/lane_mask.h"

// What the GPU can say of where values come from and go to. It knows nothing of the source.

namespace wavestep::findings {

struct CodePlace {
  uint64_t pc = 0;
  std::vector<uint64_t> return_addresses;  ///< Innermost first.

  bool operator==(const CodePlace&) const = default;
};

/// A wave is about to make a NaN, and will then do these things with it.
struct MadeNan {
  struct Use {
    enum class Kind : uint8_t {
      Published,  ///< Stored in global or shared memory.
      Kept,       ///< Stored in private memory: in a variable, or only to free a register.
      Consumed,   ///< By an operation that gives no NaN, such as a comparison.
    };

    Kind kind{};
    CodePlace place;
    LaneMask lanes = 0;
  };

  /// A moment ago these lanes tested a NaN, or made one that is to be published too.
  struct Precedent {
    CodePlace place;
    LaneMask lanes = 0;
  };

  CodePlace place;
  bool is_constant = false;  ///< It is chosen and not computed, as in a routine's special cases.
  std::map<unsigned, std::string> arithmetic;  ///< By lane: "0 / 0".
  std::vector<Use> uses;
  /// If one is in the same call of a routine, then in its lanes this NaN is no new one.
  std::vector<Precedent> precedents;
};

/// At most 32 bits of a value, which stand for all of it: the exponent of a NaN or an infinity,
/// which changes of sign leave alone, and otherwise its most telling dword.
struct Bits {
  Address address;                 ///< Of the first byte that has some. Never generic.
  std::optional<RegisterId> held;  ///< If they are in a register instead.
  unsigned lane = 0;               ///< Whose private memory or vector register it is.
  unsigned position = 0;
  unsigned width = 0;

  unsigned bytes() const { return (position + width + 7) / 8; }
};

/// One wave's part in a value's history is to be found.
struct ValueQuestion {
  Bits bits;
  uint64_t before = 0;      ///< A moment at which they hold the value.
  bool is_special = false;  ///< A NaN or an infinity, which is followed through arithmetic too.
  /// What the bits hold, if an atomic operation was the last to write them. For a special value
  /// that is only whether it is a NaN.
  std::optional<uint32_t> contents;
  /// Whether two places are in one call of a library's routine.
  std::function<bool(const CodePlace&, const CodePlace&)> share_routine;
  std::function<void(uint64_t moment)> progress;  ///< It may throw, to end the search.
};

/// Something that one work-item did with a value.
struct ValueStep {
  enum class Kind : uint8_t {
    Stored,
    Updated,  ///< By an atomic operation.
    // The wave's part begins with one of the rest.
    Loaded,  ///< From global or shared memory, at `from`.
    Computed,
    Constant,
    Inherited,  ///< It was at `from` before the wave's first known instruction, which is the place.
  };

  Kind kind{};
  uint64_t moment = 0;  ///< Just before the instruction.
  unsigned lane = 0;
  CodePlace place;
  std::string arithmetic;  ///< "0 / 0", for floats that are computed.
  Bits from;
  // Of an atomic operation.
  bool is_extremum = false;  ///< It keeps the least or the greatest.
  unsigned size = 0;
};

}  // namespace wavestep::findings
