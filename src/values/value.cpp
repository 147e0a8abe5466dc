#include "values/value.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/error.h"
#include "values/context.h"
#include "values/type_traits.h"

namespace wavestep::values {

using symbols::Contents;
using symbols::Gap;
using symbols::Location;

/// A place that is more than an address: registers, pieces, or some bits of a byte.
struct Value::Scattered {
  Location location;
  std::shared_ptr<symbols::FrameAccess> frame;
};

namespace {

bool bit_at(ByteView bytes, uint64_t index) {
  return (std::to_integer<unsigned>(bytes[index / 8]) >> index % 8 & 1) != 0;
}

void set_bit(ByteSpan bytes, uint64_t index) { bytes[index / 8] |= std::byte{1} << index % 8; }

/// What lies past the end of `whole` is unavailable.
Contents slice(const Contents& whole, uint64_t first, uint64_t bits) {
  Contents part{.bytes = Bytes((bits + 7) / 8)};
  const uint64_t total = whole.bytes.size() * 8;
  const uint64_t present = first < total ? std::min(bits, total - first) : 0;
  const uint64_t whole_bytes = first % 8 == 0 ? present / 8 : 0;
  if (whole_bytes > 0) std::memcpy(part.bytes.data(), &whole.bytes[first / 8], whole_bytes);
  for (uint64_t bit = whole_bytes * 8; bit < present; ++bit) {
    if (bit_at(whole.bytes, first + bit)) set_bit(part.bytes, bit);
  }
  for (const Gap& gap : whole.gaps) {
    const uint64_t begin = std::max(gap.bit_offset, first);
    const uint64_t end = std::min(gap.bit_offset + gap.bit_size, first + present);
    if (begin >= end) continue;
    Gap& kept = part.gaps.emplace_back(Gap{begin - first, end - begin, gap.reason});
    if (gap.fault) kept.fault = *gap.fault + (begin - gap.bit_offset) / 8;
  }
  if (present < bits) part.gaps.push_back({present, bits - present, kUnavailable});
  return part;
}

[[noreturn]] void fail_as_unknown(const Gap& gap) {
  if (gap.fault) fail_to_access(*gap.fault);
  if (gap.reason == symbols::kOptimizedOut) fail("value has been optimized out");
  if (gap.reason == kUnavailable) fail("value is not available");
  fail("value is <{}>", gap.reason);
}

uint64_t checked_size(const Type* type) {
  const uint64_t size = size_of(type);
  if (size > kMaxValueSize) {
    fail("value requires {} bytes, which is more than max-value-size", size);
  }
  return size;
}

}  // namespace

Value Value::at(const Type* type, Address address) {
  Value value;
  value.type_ = type;
  value.address_ = address;
  return value;
}

Value Value::at(const Type* type, Location location, std::shared_ptr<symbols::FrameAccess> frame) {
  if (const std::optional<Address> address = location.address()) return at(type, *address);
  Value value;
  value.type_ = type;
  value.scattered_ = std::make_shared<Scattered>(Scattered{std::move(location), std::move(frame)});
  return value;
}

Value Value::of(const Type* type, Bytes bytes) {
  bytes.resize(checked_size(type));
  Value value;
  value.type_ = type;
  value.held_ = std::make_shared<Contents>(Contents{.bytes = std::move(bytes)});
  return value;
}

Value Value::integer(const Type* type, int64_t number) {
  return of(type, to_bytes(static_cast<__int128>(number)));
}

Value Value::unknown(const Type* type, std::string reason) {
  return at(type, Location::undefined(std::move(reason)));
}

std::optional<Location> Value::location() const {
  if (address_) return Location::in_memory(*address_);
  if (scattered_) return scattered_->location;
  return std::nullopt;
}

Value Value::part(const Type* type, uint64_t bit_offset, uint32_t bit_size) const {
  Value part;
  if (address_ && bit_offset % 8 == 0 && bit_size == 0) {
    part.address_ = *address_ + static_cast<int64_t>(bit_offset) / 8;
  } else if (address_ || scattered_) {
    part.scattered_ = std::make_shared<Scattered>(
        Scattered{location()->advanced(bit_offset), scattered_ ? scattered_->frame : nullptr});
  }
  part.type_ = type;
  part.bit_size_ = bit_size;
  part.held_ = held_;
  part.held_bit_offset_ = held_bit_offset_ + bit_offset;
  return part;
}

uint64_t Value::width() const {
  const uint64_t bits = std::min(size_of(type_), kMaxValueSize) * 8;
  return bit_size_ != 0 ? std::min<uint64_t>(bit_size_, bits) : bits;
}

Contents Value::read_bits(Context& context, uint64_t bits) const {
  if (held_) return slice(*held_, held_bit_offset_, bits);
  if (scattered_) {
    return symbols::read_bits(scattered_->location, bits,
                              scattered_->frame ? *scattered_->frame : context.frame());
  }
  Contents contents{.bytes = Bytes(bits / 8)};
  if (!address_ || bits == 0) return contents;
  const uint64_t size = context.frame().read_memory(*address_, contents.bytes);
  if (size * 8 < bits) contents.gaps.push_back({size * 8, bits - size * 8, {}, *address_ + size});
  return contents;
}

Contents Value::read(Context& context) const {
  const uint64_t size = checked_size(type_);
  const uint64_t bits = width();
  Contents contents = read_bits(context, bits);
  contents.bytes.resize(size);
  if (bits < size * 8 && type_->stripped()->is_signed && bit_at(contents.bytes, bits - 1)) {
    for (uint64_t bit = bits; bit < size * 8; ++bit) set_bit(contents.bytes, bit);
  }
  return contents;
}

Bytes Value::bytes(Context& context) const {
  Contents contents = read(context);
  if (!contents.gaps.empty()) fail_as_unknown(contents.gaps.front());
  return std::move(contents.bytes);
}

void Value::write(Context& context, ByteView bytes) const {
  invariant(bytes.size() == size_of(type_), "a value is written whole");
  if (!address_ && !scattered_) fail("Left operand of assignment is not an lvalue.");
  if (held_) fail("Left operand of assignment is not a modifiable lvalue.");
  const bool has_frame = scattered_ && scattered_->frame;
  symbols::write_bits(*location(), bytes, width(),
                      has_frame ? *scattered_->frame : context.frame());
}

Value Value::snapshot(Context& context) const {
  if (held_) return *this;
  Value copy = *this;
  copy.held_ = std::make_shared<Contents>(read_bits(context, width()));
  copy.held_bit_offset_ = 0;
  return copy;
}

bool Value::has_same_contents(const Value& other) const {
  invariant(held_ && other.held_, "only snapshots are compared");
  const uint64_t bits = width();
  const auto is_plain = [bits](const Value& value) {
    return value.held_->gaps.empty() && (value.held_bit_offset_ | bits) % 8 == 0 &&
           value.held_bit_offset_ / 8 + bits / 8 <= value.held_->bytes.size();
  };
  if (is_plain(*this) && is_plain(other)) {
    return std::ranges::equal(
        ByteView(held_->bytes).subspan(held_bit_offset_ / 8, bits / 8),
        ByteView(other.held_->bytes).subspan(other.held_bit_offset_ / 8, bits / 8));
  }
  const Contents mine = slice(*held_, held_bit_offset_, bits);
  const Contents theirs = slice(*other.held_, other.held_bit_offset_, bits);
  return mine.bytes == theirs.bytes &&
         std::ranges::equal(mine.gaps, theirs.gaps, [](const Gap& a, const Gap& b) {
           return a.bit_offset == b.bit_offset && a.bit_size == b.bit_size &&
                  a.reason == b.reason && a.fault == b.fault;
         });
}

}  // namespace wavestep::values
