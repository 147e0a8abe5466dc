#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace wavestep::target::dbgapi {

/// How an instruction finds the memory that it reads or writes.
///
/// The library says nothing of operands, and it has to be known for GPUs that the virtual one does
/// not decode. So it comes from LLVM's assembly syntax, which all generations share.
struct MemoryInstruction {
  enum class Kind {
    Flat,     ///< Into global, local or private memory.
    Local,    ///< Into local memory.
    Scalar,   ///< Once for the wave, into global memory.
    Scratch,  ///< Into each lane's private memory. Its address is not described.
    Buffer,   ///< By a descriptor, which is not described either.
  };

  /// Consecutive registers, as in "v[4:5]".
  struct Registers {
    bool is_vector = false;
    unsigned first = 0;
    unsigned count = 1;

    bool operator==(const Registers&) const = default;
  };

  Kind kind{};
  bool reads = false;
  bool writes = false;
  unsigned size = 4;  ///< Bytes for each lane.
  /// Their sum is the address. Empty where that is not described.
  std::vector<Registers> addends;
  /// One access is made at each of these distances from the address.
  std::vector<int64_t> offsets;
  /// Its result replaces an addend, so afterwards the address is lost.
  bool overwrites_address = false;

  /// Nothing for an instruction that touches no memory.
  static std::optional<MemoryInstruction> parse(std::string_view text);
};

}  // namespace wavestep::target::dbgapi
