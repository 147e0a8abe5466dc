#include "engine/provenance/question.h"

#include <algorithm>

#include "support/error.h"

namespace wavestep::engine {
namespace {

using symbols::FloatFormat;
using symbols::Piece;
using symbols::Type;
using symbols::TypeKind;

struct Field {
  unsigned position = 0;
  unsigned width = 0;
};

/// The number that a type such as `__half` only wraps.
const Type* unwrapped(const Type* type) {
  constexpr unsigned kDeepest = 4;
  type = type->stripped();
  for (unsigned depth = 0; depth < kDeepest && type->is_record(); ++depth) {
    const std::vector<symbols::Member>& members = type->body().members;
    const auto first = std::ranges::find(members, false, &symbols::Member::is_static);
    if (first == members.end() || first->type->size() != type->size()) break;
    type = first->type->stripped();
  }
  return type;
}

std::optional<Field> exponent_of(const Type* type) {
  if (type->kind != TypeKind::Float) return std::nullopt;
  switch (type->float_format) {
    case FloatFormat::Half: return Field{10, 5};
    case FloatFormat::BFloat16: return Field{7, 8};
    case FloatFormat::Single: return Field{23, 8};
    case FloatFormat::Double: return Field{52, 11};
    default: return std::nullopt;
  }
}

}  // namespace

findings::ValueQuestion question_about(const values::Value& value, const View& view,
                                       Process& process, const KnownThread& thread) {
  const Type* const type = unwrapped(value.type());
  if (type->is_record() || type->kind == TypeKind::Array || type->size() == 0 || type->size() > 8) {
    fail("Only one number or pointer has an origin. Choose an element or a member.");
  }
  const uint64_t contents = to_unsigned(value.bytes(view.context()));
  const std::optional<symbols::Location> location = value.location();
  if (!location) fail("That value is not in the program. Ask about one of its operands.");

  const unsigned size = value.bit_size() != 0 ? value.bit_size() : 8 * type->size();
  const std::optional<Field> exponent = exponent_of(type);
  const bool is_special =
      exponent && (~contents >> exponent->position & first_lanes(exponent->width)) == 0;
  const bool is_top_telling =
      size == 64 && (exponent || (contents != 0 && static_cast<uint32_t>(contents) == 0));
  const Field field = is_special ? *exponent : Field{is_top_telling ? 32U : 0, std::min(size, 32U)};

  const Piece piece = location->advanced(field.position).truncated(field.width).pieces.at(0);
  findings::Bits bits{.lane = thread.lane, .width = static_cast<unsigned>(piece.bit_size)};
  if (piece.kind == Piece::Kind::Memory) {
    bits.address = process.resolve(thread, piece.address);
    bits.position = piece.bit_offset;
  } else if (piece.kind != Piece::Kind::Register) {
    fail("The compiler keeps that value nowhere: it is a constant, or is worked out from others.");
  } else if (!thread.is_wave()) {
    fail("That value is in a register of the host, which is not recorded.");
  } else if (view.frame().activation->depth() != view.stack().innermost().activation->depth()) {
    fail("That value is in a caller's register. Use \"reverse-finish\" to get there first.");
  } else {
    bits.held = piece.register_id;
    bits.position = piece.bit_offset % 32;
    if (amdgpu::is_vector(piece.register_id)) bits.lane = piece.bit_offset / 32;
  }
  return {.bits = bits, .is_special = is_special};
}

}  // namespace wavestep::engine
