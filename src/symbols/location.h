#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/address.h"
#include "support/bytes.h"
#include "support/dwarf_registers.h"

namespace wavestep::symbols {

class Module;

/// The debugged program as one stack frame of one thread or lane sees it. All addresses are
/// those of the running program.
class FrameAccess {
 public:
  virtual ~FrameAccess() = default;

  /// The whole register, with all lanes of a vector one. Nothing if this frame has lost it.
  virtual std::optional<Bytes> read_register(RegisterId id) = 0;
  virtual void write_register(RegisterId id, ByteView value) = 0;
  /// Both give the number of bytes moved, which is short at a fault.
  virtual size_t read_memory(Address address, ByteSpan out) = 0;
  virtual size_t write_memory(Address address, ByteView data) = 0;

  virtual unsigned lane() { return 0; }
  /// The wave size, whether or not all lanes are used.
  virtual unsigned lane_count() { return 1; }
  /// The first instruction of the wave's kernel, on which the place of `__shared__` data depends.
  virtual std::optional<uint64_t> kernel_entry() { return std::nullopt; }
  /// The start of this thread's block of the module's thread-local variables.
  virtual std::optional<uint64_t> thread_local_block(const Module& /*module*/) {
    return std::nullopt;
  }
};

inline constexpr const char* kOptimizedOut = "optimized out";
inline constexpr const char* kNotSaved = "not saved";
inline constexpr const char* kLocationUnknown = "location unknown";
inline constexpr const char* kSyntheticPointer = "synthetic pointer";

/// A run of bits in one place.
struct Piece {
  enum class Kind { Undefined, Memory, Register, Implicit, ImplicitPointer };
  /// The size of a piece that goes on for as long as its storage does.
  static constexpr uint64_t kUnbounded = ~uint64_t{0};

  Kind kind = Kind::Undefined;
  uint64_t bit_size = kUnbounded;
  uint64_t bit_offset = 0;  ///< Into the register or the bytes, or (below 8) past `address`.
  Address address;
  RegisterId register_id = 0;
  Bytes bytes;         ///< An implicit value.
  std::string reason;  ///< Why it is undefined, fit to be shown between < and >.
  /// A pointer that was optimised away although its target was not: see `Module::locate_pointee`.
  uint64_t pointee_id = 0;
  int64_t pointee_offset = 0;
};

/// Where an object is: its pieces, from the lowest bit up. Bits past the last are optimised out.
struct Location {
  std::vector<Piece> pieces;

  static Location in_memory(Address address);
  static Location in_register(RegisterId id, uint64_t bit_offset = 0);
  static Location of_value(Bytes bytes);
  static Location undefined(std::string reason = kOptimizedOut);

  /// Set if the object lies in memory in one piece, starting at a whole byte.
  std::optional<Address> address() const;
  /// The location of what starts `bits` further on, such as a member.
  Location advanced(uint64_t bits) const;
  /// The first `bits` only, padded with an undefined piece if there are fewer.
  Location truncated(uint64_t bits) const;
};

/// Bits that could not be read. They are zero in the bytes.
struct Gap {
  uint64_t bit_offset = 0;
  uint64_t bit_size = 0;
  std::string reason;
  std::optional<Address> fault;  ///< Set if the reason is unreadable memory.
};

struct Contents {
  Bytes bytes;
  std::vector<Gap> gaps;  ///< In ascending order.
};

/// The first `bit_size` bits at a location, in as many bytes as they need.
Contents read_bits(const Location& location, uint64_t bit_size, FrameAccess& frame);
/// The first `size` bytes, eight at most, as a number. Nothing if any bit is missing.
std::optional<uint64_t> read_unsigned(const Location& location, size_t size, FrameAccess& frame);
/// Leaves neighbouring bits alone. Throws `Error`, before any change, if some bit has no storage.
void write_bits(const Location& location, ByteView data, uint64_t bit_size, FrameAccess& frame);

/// The result of unwinding one frame. Locations are to be read through that frame, the callee.
struct CallerState {
  struct SavedRegister {
    RegisterId id = 0;
    Location location;
  };

  Address cfa;  ///< On the host also the caller's stack pointer, which `registers` includes.
  /// Undefined in the outermost frame.
  Location return_address;
  /// The frame is a signal trampoline: its caller was interrupted at, not before, that address.
  bool is_signal_frame = false;
  /// Those with a rule. Any other is unchanged if the ABI has the callee preserve it, else lost.
  std::vector<SavedRegister> registers;

  const Location* find(RegisterId id) const;
};

}  // namespace wavestep::symbols
