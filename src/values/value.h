#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "support/address.h"
#include "support/bytes.h"
#include "symbols/location.h"
#include "symbols/type.h"

namespace wavestep::values {

using symbols::Builtin;
using symbols::builtin_type;
using symbols::Type;
using symbols::TypeKind;

class Context;

/// A reason for `Value::unknown`, beside those in symbols/location.h.
inline constexpr const char* kUnavailable = "unavailable";

/// The most that is read from the program in one piece.
inline constexpr uint64_t kMaxValueSize = 1 << 20;

/// An object of the debugged program, or a result computed from some.
///
/// A value has a type, and a place or held contents or both. With only a place it is lazy: it is
/// read anew whenever it is used, and taking a member or element reads nothing. Any bit may be
/// unknown, with a reason; `read` says which, and whatever needs a number refuses such a value.
///
/// Values are immutable and cheap to copy. They do not own their types.
class Value {
 public:
  /// Void.
  Value() = default;

  static Value at(const Type* type, Address address);
  /// Registers in `location` are those of `frame`, or else of the context that reads the value.
  static Value at(const Type* type, symbols::Location location,
                  std::shared_ptr<symbols::FrameAccess> frame = {});
  /// `bytes` are cut or padded with zeros to the size of the type.
  static Value of(const Type* type, Bytes bytes);
  /// An integer, bool, enumerator or pointer.
  static Value integer(const Type* type, int64_t number);
  /// Prints as `<reason>`.
  static Value unknown(const Type* type, std::string reason = symbols::kOptimizedOut);

  const Type* type() const { return type_; }
  /// Zero unless it is a bit-field.
  uint32_t bit_size() const { return bit_size_; }
  /// Set if it lies in memory and is no bit-field.
  std::optional<Address> address() const { return address_; }
  /// Nothing for a computed result.
  std::optional<symbols::Location> location() const;

  /// The same bits under another type.
  Value as(const Type* type) const { return part(type, 0); }
  /// A member, base or element. `bit_size` is for bit-fields.
  Value part(const Type* type, uint64_t bit_offset, uint32_t bit_size = 0) const;

  /// As many bytes as the type has; a bit-field is widened. Throws only past `kMaxValueSize`.
  symbols::Contents read(Context& context) const;
  /// The same, but throws unless every bit is known.
  Bytes bytes(Context& context) const;
  void write(Context& context, ByteView bytes) const;

  /// A copy that holds the present contents and cannot be assigned to. Bytes past `kMaxValueSize`
  /// are unavailable in it.
  Value snapshot(Context& context) const;
  /// Whether two snapshots of one type would print alike.
  bool has_same_contents(const Value& other) const;

 private:
  struct Scattered;

  uint64_t width() const;
  symbols::Contents read_bits(Context& context, uint64_t bits) const;

  const Type* type_ = builtin_type(Builtin::Void);
  uint32_t bit_size_ = 0;
  // The place: at most one of the two.
  std::optional<Address> address_;
  std::shared_ptr<const Scattered> scattered_;
  // Parts of one snapshot share it.
  std::shared_ptr<const symbols::Contents> held_;
  uint64_t held_bit_offset_ = 0;
};

}  // namespace wavestep::values
