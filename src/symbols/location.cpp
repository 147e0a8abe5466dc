#include "symbols/location.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace wavestep::symbols {
namespace {

uint64_t bytes_for(uint64_t bits) { return (bits + 7) / 8; }

void copy_bits(ByteView from, uint64_t from_bit, ByteSpan to, uint64_t to_bit, uint64_t count) {
  uint64_t done = 0;
  if (from_bit % 8 == 0 && to_bit % 8 == 0) {
    std::copy_n(from.data() + from_bit / 8, count / 8, to.data() + to_bit / 8);
    done = count / 8 * 8;
  }
  for (; done < count; ++done) {
    const std::byte bit = (from[(from_bit + done) / 8] >> (from_bit + done) % 8) & std::byte{1};
    const unsigned shift = (to_bit + done) % 8;
    std::byte& target = to[(to_bit + done) / 8];
    target = (target & ~(std::byte{1} << shift)) | (bit << shift);
  }
}

/// How many of the piece's bits lie within `storage`.
uint64_t bits_within(const Piece& piece, ByteView storage) {
  const uint64_t total = storage.size() * 8;
  return piece.bit_offset < total ? std::min(piece.bit_size, total - piece.bit_offset) : 0;
}

/// What a bounded piece is cut from, and what to say about bits that are not there.
std::pair<Bytes, Gap> fetch_storage(const Piece& piece, FrameAccess& frame) {
  switch (piece.kind) {
    case Piece::Kind::Memory: {
      Bytes bytes(bytes_for(piece.bit_offset + piece.bit_size));
      const size_t size = frame.read_memory(piece.address, bytes);
      if (size == bytes.size()) return {std::move(bytes), Gap{}};
      bytes.resize(size);
      const Address fault = piece.address + size;
      return {std::move(bytes),
              Gap{.reason = "error: Cannot access memory at address " + to_string(fault),
                  .fault = fault}};
    }
    case Piece::Kind::Register: {
      std::optional<Bytes> value = frame.read_register(piece.register_id);
      return {std::move(value).value_or(Bytes{}), {.reason = kOptimizedOut}};
    }
    case Piece::Kind::Implicit: return {piece.bytes, {.reason = kOptimizedOut}};
    case Piece::Kind::ImplicitPointer: return {{}, {.reason = kSyntheticPointer}};
    case Piece::Kind::Undefined: break;
  }
  return {{}, {.reason = piece.reason}};
}

void require_storage(const Piece& piece, FrameAccess& frame) {
  if (piece.kind == Piece::Kind::Implicit) fail("Left operand of assignment is not an lvalue.");
  const auto [storage, gap] = fetch_storage(piece, frame);
  if (bits_within(piece, storage) == piece.bit_size) return;
  if (gap.fault) fail_to_access(*gap.fault);
  fail("Cannot assign to a value that is <{}>.", gap.reason);
}

}  // namespace

Location Location::in_memory(Address address) {
  return {{{.kind = Piece::Kind::Memory, .address = address}}};
}

Location Location::in_register(RegisterId id, uint64_t bit_offset) {
  return {{{.kind = Piece::Kind::Register, .bit_offset = bit_offset, .register_id = id}}};
}

Location Location::of_value(Bytes bytes) {
  return {{{.kind = Piece::Kind::Implicit, .bytes = std::move(bytes)}}};
}

Location Location::undefined(std::string reason) { return {{{.reason = std::move(reason)}}}; }

std::optional<Address> Location::address() const {
  if (pieces.size() != 1) return std::nullopt;
  const Piece& piece = pieces.front();
  if (piece.kind != Piece::Kind::Memory || piece.bit_offset != 0) return std::nullopt;
  if (piece.bit_size != Piece::kUnbounded) return std::nullopt;
  return piece.address;
}

Location Location::advanced(uint64_t bits) const {
  auto first = pieces.begin();
  for (; first != pieces.end() && first->bit_size <= bits; ++first) bits -= first->bit_size;
  if (first == pieces.end()) return undefined();

  Location rest{{first, pieces.end()}};
  Piece& piece = rest.pieces.front();
  if (piece.bit_size != Piece::kUnbounded) piece.bit_size -= bits;
  if (__builtin_add_overflow(piece.bit_offset, bits, &piece.bit_offset)) return undefined();
  if (piece.kind == Piece::Kind::Memory) {
    piece.address.offset += piece.bit_offset / 8;
    piece.bit_offset %= 8;
  }
  return rest;
}

Location Location::truncated(uint64_t bits) const {
  Location head;
  for (auto piece = pieces.begin(); piece != pieces.end() && bits > 0; ++piece) {
    Piece& kept = head.pieces.emplace_back(*piece);
    kept.bit_size = std::min(kept.bit_size, bits);
    bits -= kept.bit_size;
  }
  if (bits > 0) head.pieces.push_back({.bit_size = bits, .reason = kOptimizedOut});
  return head;
}

Contents read_bits(const Location& location, uint64_t bit_size, FrameAccess& frame) {
  Contents contents{.bytes = Bytes(bytes_for(bit_size))};
  uint64_t position = 0;
  for (const Piece& piece : location.truncated(bit_size).pieces) {
    auto [storage, gap] = fetch_storage(piece, frame);
    const uint64_t present = bits_within(piece, storage);
    if (present > 0) copy_bits(storage, piece.bit_offset, contents.bytes, position, present);
    if (present < piece.bit_size) {
      gap.bit_offset = position + present;
      gap.bit_size = piece.bit_size - present;
      contents.gaps.push_back(std::move(gap));
    }
    position += piece.bit_size;
  }
  return contents;
}

std::optional<uint64_t> read_unsigned(const Location& location, size_t size, FrameAccess& frame) {
  const Contents contents = read_bits(location, size * 8, frame);
  if (!contents.gaps.empty()) return std::nullopt;
  return to_unsigned(contents.bytes);
}

void write_bits(const Location& location, ByteView data, uint64_t bit_size, FrameAccess& frame) {
  invariant(bit_size <= data.size() * 8, "the data covers the bits to write");
  const Location target = location.truncated(bit_size);
  for (const Piece& piece : target.pieces) require_storage(piece, frame);

  uint64_t position = 0;
  for (const Piece& piece : target.pieces) {
    Bytes storage = fetch_storage(piece, frame).first;
    copy_bits(data, position, storage, piece.bit_offset, bits_within(piece, storage));
    position += piece.bit_size;
    if (piece.kind == Piece::Kind::Register) {
      frame.write_register(piece.register_id, storage);
    } else if (const size_t size = frame.write_memory(piece.address, storage);
               size < storage.size()) {
      fail_to_access(piece.address + size);
    }
  }
}

const Location* CallerState::find(RegisterId id) const {
  const auto saved = std::ranges::find(registers, id, &SavedRegister::id);
  return saved == registers.end() ? nullptr : &saved->location;
}

}  // namespace wavestep::symbols
