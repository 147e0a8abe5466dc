#include "engine/watch/sample.h"

#include <algorithm>
#include <cstring>

#include "support/format.h"
#include "values/type_traits.h"

namespace wavestep::engine {
namespace {

using values::Value;

/// A piece at a time, so that an absurd size ends at the first fault and not in the allocator.
Bytes read_all(Address address, uint64_t size, symbols::FrameAccess& memory) {
  Bytes bytes;
  while (bytes.size() < size) {
    const size_t done = bytes.size();
    bytes.resize(std::min(size, done + values::kMaxValueSize));
    const size_t count = memory.read_memory(address + done, ByteSpan(bytes).subspan(done));
    if (done + count < bytes.size()) fail_to_access(address + done + count);
  }
  return bytes;
}

/// The member at an offset, if it is too large for a change in it to be seen at a glance.
const symbols::Member* large_member_at(const symbols::Type* type, size_t offset) {
  constexpr size_t kLarge = 64;
  for (const symbols::Member& member : type->stripped()->body().members) {
    const size_t size = values::size_of(member.type);
    if (!member.is_static && size > kLarge && offset - member.bit_offset / 8 < size) return &member;
  }
  return nullptr;
}

}  // namespace

Sample::Sample(const Value& value, values::Context& context) {
  const std::optional<Address> address = value.address();
  if (address) bytes_ = read_all(*address, values::size_of(value.type()), context.frame());
  value_ = address && is_whole() ? Value::of(value.type(), bytes_) : value.snapshot(context);
}

bool Sample::operator==(const Sample& other) const {
  if (!value_ || !other.value_) return !value_ && !other.value_;
  if (bytes_.empty() || other.bytes_.empty()) return value_->has_same_contents(*other.value_);
  return bytes_.size() == other.bytes_.size() &&
         std::memcmp(bytes_.data(), other.bytes_.data(), bytes_.size()) == 0;
}

std::optional<ElementChange> Sample::elements_changed_since(const Sample& before) const {
  if (bytes_.empty() || bytes_.size() != before.bytes_.size() || *this == before) {
    return std::nullopt;
  }
  const size_t first = std::ranges::mismatch(bytes_, before.bytes_).in1 - bytes_.begin();

  ElementChange change;
  const symbols::Type* type = value_->type();
  size_t start = 0;
  size_t end = 0;  // Of the array that the element is in, with all its dimensions.
  for (unsigned depth = 0; depth < values::kMaxTypeDepth; ++depth) {
    if (values::kind_of(type) == symbols::TypeKind::Array) {
      if (!change.path.ends_with(']')) end = start + values::size_of(type);
      type = type->stripped()->target;
      const size_t index = (first - start) / std::max<size_t>(values::size_of(type), 1);
      change.path += strfmt("[{}]", index);
      start += index * values::size_of(type);
    } else if (const symbols::Member* member = large_member_at(type, first - start)) {
      change.path += "." + member->name;
      start += member->bit_offset / 8;
      type = member->type;
    } else {
      break;
    }
  }
  const size_t size = values::size_of(type);
  if (!change.path.ends_with(']') || size == 0 || size > values::kMaxValueSize ||
      end > bytes_.size() || start + size > end) {
    return std::nullopt;
  }

  const auto element_of = [&](const Bytes& all) {
    const ByteView element = ByteView(all).subspan(start, size);
    return Value::of(type, Bytes(element.begin(), element.end()));
  };
  change.before = element_of(before.bytes_);
  change.after = element_of(bytes_);
  for (size_t at = start; at + size <= end; at += size) {
    change.count += std::memcmp(&bytes_[at], &before.bytes_[at], size) != 0 ? 1 : 0;
  }
  return change;
}

}  // namespace wavestep::engine
