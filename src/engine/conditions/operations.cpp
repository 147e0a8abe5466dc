#include "engine/conditions/operations.h"

#include <bit>

#include "values/members.h"
#include "values/type_traits.h"

namespace wavestep::engine {
namespace {

using symbols::FloatFormat;
using symbols::Piece;
using values::Builtin;
using values::builtin_type;
using values::is_arithmetic;
using values::is_integral;
using values::is_pointer;
using values::Operator;
using values::Type;
using values::TypeKind;
using values::Value;
using Op = FilterBuilder::Op;
using Format = FilterBuilder::Format;
using Kind = Format::Kind;

constexpr Format kDouble{Kind::Real};

void need(bool is_possible) {
  if (!is_possible) throw BeyondFilters();
}

/// A half-precision number is held exactly, but no result is rounded to one.
Format format_of(const Type* type) {
  const uint64_t size = type->size();
  need(size != 0 && size <= sizeof(uint64_t));
  const auto bits = static_cast<uint8_t>(8 * size);
  if (values::float_format_of(type)) return {Kind::Real, bits};
  need(is_integral(type) || is_pointer(type) || type->stripped()->is_reference());
  return {type->stripped()->is_signed ? Kind::Signed : Kind::Unsigned, bits};
}

AddressSpace space_of(const Type* pointer) {
  return pointer->stripped()->address_space.value_or(AddressSpace::Global);
}

bool is_flat(const Type* type) { return space_of(type) <= AddressSpace::Generic; }

/// Between other classes, a pointer may have to be adjusted.
bool have_same_origin(const Type* pointer, const Type* other) {
  const Type* first = pointer->stripped()->target;
  const Type* second = other->stripped()->target;
  return !values::is_record(first) || !values::is_record(second) ||
         values::is_same_type(first, second);
}

const Type* operand_type(const Operand& operand) {
  return values::operand_type(operand.type, operand.bit_size);
}

Operand part_of(Operand object, const Type* type, uint64_t bit_offset, uint32_t bit_size = 0) {
  need(!std::holds_alternative<Term>(object.source) && object.constant() == nullptr);
  return {type, std::move(object.source), object.bit_offset + bit_offset, bit_size};
}

Op arithmetic_for(Operator op) {
  switch (op) {
    case Operator::Add: return Op::Add;
    case Operator::Subtract: return Op::Subtract;
    case Operator::Multiply: return Op::Multiply;
    case Operator::Divide: return Op::Divide;
    case Operator::Remainder: return Op::Remainder;
    case Operator::BitAnd: return Op::And;
    case Operator::BitOr: return Op::Or;
    case Operator::BitXor: return Op::Xor;
    case Operator::ShiftLeft: return Op::ShiftLeft;
    default: return Op::ShiftRight;
  }
}

}  // namespace

Operand Operations::boolean(Term zero_or_one) { return {builtin_type(Builtin::Bool), zero_or_one}; }

Term Operations::number(const Operand& operand) {
  const Format format = format_of(operand.type);
  if (const Term* computed = std::get_if<Term>(&operand.source)) return *computed;
  if (const Value* constant = operand.constant()) {
    const values::Number number = program_.number(*constant);
    return builder_.constant(format.kind == Kind::Real
                                 ? std::bit_cast<uint64_t>(static_cast<double>(number.to_real()))
                                 : number.to_int64());
  }

  Format stored{format.kind == Kind::Real ? Kind::Unsigned : format.kind, format.bits};
  if (operand.bit_size != 0) stored.bits = std::min<uint32_t>(operand.bit_size, format.bits);
  const auto* place = std::get_if<Operand::InMemory>(&operand.source);
  const Term bits = place != nullptr
                        ? builder_.load(place->space, place->address, operand.bit_offset, stored)
                        : std::get<Operand::Scattered>(operand.source)(operand.bit_offset, stored);
  if (format.kind != Kind::Real || format.bits == 64) return bits;
  if (values::float_format_of(operand.type) != FloatFormat::BFloat16) {
    return builder_.unary(Op::DecodeReal, bits, kDouble, format.bits);
  }
  const Term widened = builder_.binary(Op::ShiftLeft, bits, builder_.constant(16));
  return builder_.unary(Op::DecodeReal, widened, kDouble, 32);
}

Term Operations::converted(const Operand& operand, const Type* type) {
  if (const Value* constant = operand.constant()) {
    return number(Operand::of(program_.number(*constant).to_value(type)));
  }
  const Format from = format_of(operand.type), to = format_of(type);
  const Term term = number(operand);
  if (values::kind_of(type) == TypeKind::Bool) {
    return builder_.binary(Op::NotEqual, term, builder_.constant(0), from);
  }
  if (to.kind == Kind::Real) {
    if (values::float_format_of(operand.type) == values::float_format_of(type)) return term;
    need(to.bits >= 32);
    if (from.kind != Kind::Real) {
      return builder_.unary(Op::IntegerToReal, term, to, from.kind == Kind::Signed);
    }
    return from.bits < to.bits ? term : builder_.unary(Op::Cut, term, to);
  }
  if (from.kind == Kind::Real) return builder_.unary(Op::RealToInteger, term, to);
  const bool fits =
      from == to || (from.bits < to.bits && (from.kind == to.kind || to.kind == Kind::Signed));
  return fits ? term : builder_.field(term, 0, to);
}

Term Operations::truth(const Operand& operand) {
  const Operand scalar = decayed(operand);
  return values::float_format_of(scalar.type) ? converted(scalar, builtin_type(Builtin::Bool))
                                              : number(scalar);
}

Operand Operations::apply(Operator op, const Operand& operand) {
  if (op == Operator::Not) {
    return boolean(builder_.binary(Op::Equal, truth(operand), builder_.constant(0)));
  }
  need(is_arithmetic(operand.type));
  if (const Value* constant = operand.constant()) {
    return Operand::of(values::apply(program_, op, *constant));
  }
  const Type* type = values::promoted(operand_type(operand));
  const Format format = format_of(type);
  const Term term = number(operand);
  if (op == Operator::Add) return {type, term};
  if (format.kind == Kind::Real) {
    need(op == Operator::Subtract);
    return {type, builder_.binary(Op::Xor, term, builder_.constant(std::bit_cast<uint64_t>(-0.0)))};
  }
  const Term minuend = builder_.constant(op == Operator::Complement ? UINT64_MAX : 0);
  return {type, builder_.binary(Op::Subtract, minuend, term, format)};
}

Operand Operations::apply(Operator op, const Operand& left, const Operand& right) {
  if (is_arithmetic(left.type) && is_arithmetic(right.type)) {
    if (left.constant() == nullptr || right.constant() == nullptr) {
      return apply_to_numbers(op, left, right);
    }
    return Operand::of(values::apply(program_, op, *left.constant(), *right.constant()));
  }
  return apply_to_pointer(op, decayed(left), decayed(right));
}

Term Operations::compare(Operator op, Term left, Term right, Format format) {
  switch (op) {
    case Operator::Equal: return builder_.binary(Op::Equal, left, right, format);
    case Operator::NotEqual: return builder_.binary(Op::NotEqual, left, right, format);
    case Operator::Less: return builder_.binary(Op::Less, left, right, format);
    case Operator::LessOrEqual: return builder_.binary(Op::LessOrEqual, left, right, format);
    case Operator::Greater: return compare(Operator::Less, right, left, format);
    default: return compare(Operator::LessOrEqual, right, left, format);
  }
}

Operand Operations::apply_to_numbers(Operator op, const Operand& left, const Operand& right) {
  const Type* type = values::common_type(operand_type(left), operand_type(right));
  const Format format = format_of(type);
  if (values::is_shift(op)) {
    need(format.kind != Kind::Real);
    type = values::promoted(operand_type(left));
    const Term shifted = number(left);
    return {type, builder_.binary(arithmetic_for(op), shifted, number(right), format_of(type))};
  }
  const Term a = converted(left, type), b = converted(right, type);
  if (values::is_comparison(op)) return boolean(compare(op, a, b, format));
  need(format.kind != Kind::Real || (format.bits >= 32 && op <= Operator::Divide));
  return {type, builder_.binary(arithmetic_for(op), a, b, format)};
}

Operand Operations::apply_to_pointer(Operator op, const Operand& left, const Operand& right) {
  const bool both = is_pointer(left.type) && is_pointer(right.type);
  if (!both && is_pointer(right.type) && op == Operator::Add)
    return apply_to_pointer(op, right, left);
  need(both || (is_pointer(left.type) && is_integral(right.type)) ||
       (is_integral(left.type) && is_pointer(right.type)));
  const Term a = number(left);
  if (!both && !values::is_comparison(op)) {
    need(is_pointer(left.type) && (op == Operator::Add || op == Operator::Subtract));
    const Term distance = scaled(right, left.type->stripped()->target);
    return {left.type, builder_.binary(arithmetic_for(op), a, distance, format_of(left.type))};
  }

  need((is_flat(left.type) && is_flat(right.type)) || space_of(left.type) == space_of(right.type));
  need(!both || have_same_origin(left.type, right.type));
  if (values::is_comparison(op)) return boolean(compare(op, a, number(right), {}));
  const uint64_t stride = values::size_of(left.type->stripped()->target);
  need(op == Operator::Subtract && stride != 0 &&
       stride == values::size_of(right.type->stripped()->target));
  const Term bytes = builder_.binary(Op::Subtract, a, number(right));
  return {builtin_type(Builtin::Long),
          builder_.binary(Op::Divide, bytes, builder_.constant(stride), {Kind::Signed})};
}

Operand Operations::choose(Term condition, const Operand& if_true, const Operand& if_false) {
  // The chosen one would stay a bit-field, whose type in arithmetic is another.
  need(is_arithmetic(if_true.type) && is_arithmetic(if_false.type) && if_true.bit_size == 0 &&
       if_false.bit_size == 0);
  const Type* type = values::common_type(if_true.type, if_false.type);
  const Term first = converted(if_true, type);
  return {type, builder_.select(condition, first, converted(if_false, type))};
}

Operand Operations::cast(const Operand& operand, const Type* type) {
  const Operand source = decayed(operand);
  if (is_pointer(type)) {
    need(!type->stripped()->address_space);
    if (is_integral(source.type)) return {type, converted(source, type)};
    need(is_pointer(source.type) && have_same_origin(source.type, type));
    const Value model = program_.pointer_to(type->stripped()->target, {0, space_of(source.type)});
    return {model.type(), number(source)};
  }
  need(is_arithmetic(type));
  need(is_arithmetic(source.type) ||
       (is_pointer(source.type) && is_flat(source.type) && is_integral(type)));
  if (const Value* constant = source.constant()) {
    return Operand::of(values::cast(program_, *constant, type));
  }
  return {type, converted(source, type)};
}

Operand Operations::pointee(const Operand& pointer) {
  return {pointer.type->stripped()->target,
          Operand::InMemory{space_of(pointer.type), number(pointer)}};
}

Operand Operations::referent(const Operand& operand) {
  return operand.type->stripped()->is_reference() ? pointee(operand) : operand;
}

Operand Operations::decayed(const Operand& operand) {
  const Type* type = operand.type->stripped();
  if (type->kind != TypeKind::Array || type->is_vector) return operand;
  return address_of(part_of(operand, type->target, 0));
}

Operand Operations::dereference(const Operand& operand) {
  const Type* type = operand.type->stripped();
  if (type->kind == TypeKind::Array) return part_of(operand, type->target, 0);
  need(type->kind == TypeKind::Pointer && values::kind_of(type->target) != TypeKind::Void);
  return pointee(operand);
}

Operand Operations::address_of(const Operand& operand) {
  const auto* place = std::get_if<Operand::InMemory>(&operand.source);
  need(place != nullptr && operand.bit_size == 0 && operand.bit_offset % 8 == 0);
  const Type* type = program_.pointer_to(operand.type, {0, place->space}).type();
  return {type, builder_.plus(place->address, operand.bit_offset / 8, format_of(type))};
}

Term Operations::scaled(const Operand& index, const Type* element) {
  const uint64_t stride = values::size_of(element);
  need(stride != 0 && is_integral(index.type));
  const Term count = number(index);
  return std::has_single_bit(stride)
             ? builder_.binary(Op::ShiftLeft, count, builder_.constant(std::countr_zero(stride)))
             : builder_.binary(Op::Multiply, count, builder_.constant(stride));
}

Operand Operations::subscript(const Operand& array, const Operand& index) {
  const Type* type = array.type->stripped();
  if (type->kind == TypeKind::Pointer)
    return dereference(apply_to_pointer(Operator::Add, array, index));
  std::optional<values::VectorShape> shape = values::vector_shape_of(type);
  if (type->kind == TypeKind::Array) shape = {type->target, type->count.value_or(0)};
  need(shape && is_integral(index.type));
  if (const auto* place = std::get_if<Operand::InMemory>(&array.source)) {
    const Term address = builder_.binary(Op::Add, place->address, scaled(index, shape->element));
    return {shape->element, Operand::InMemory{place->space, address}, array.bit_offset};
  }
  if (index.constant() == nullptr) return pick_element(array, *shape, number(index));
  const auto position = static_cast<uint64_t>(program_.integer(*index.constant()));
  need(position < shape->count);
  return part_of(array, shape->element, position * values::size_of(shape->element) * 8);
}

/// An array in registers has no address to add to, so every element is read.
Operand Operations::pick_element(const Operand& array, values::VectorShape shape, Term index) {
  constexpr uint64_t kMaxElements = 16;
  const auto* read = std::get_if<Operand::Scattered>(&array.source);
  need(read != nullptr && shape.count <= kMaxElements);
  const uint64_t first = array.bit_offset, stride = values::size_of(shape.element) * 8;
  return {shape.element, [=, this, read = *read](uint64_t bit_offset, Format format) {
            Term picked = builder_.input(Op::Doubt);
            for (uint64_t i = 0; i < shape.count; ++i) {
              const Term is_it = builder_.binary(Op::Equal, index, builder_.constant(i));
              picked =
                  builder_.select(is_it, read(first + i * stride + bit_offset, format), picked);
            }
            return picked;
          }};
}

Operand Operations::member(const Operand& object, std::string_view name, bool is_arrow) {
  need(name.find(':') == std::string_view::npos && (!is_arrow || is_pointer(object.type)));
  const Operand record = is_pointer(object.type) ? referent(pointee(object)) : object;
  // The search is made in a model of the object, which shows by its own place where it ends up.
  constexpr RegisterId kModel = UINT32_MAX;
  const std::optional<Value> found = values::find_member(
      program_, Value::at(record.type, symbols::Location::in_register(kModel)), name);
  const std::optional<symbols::Location> place = found ? found->location() : std::nullopt;
  need(place && !place->pieces.empty());
  const Piece& piece = place->pieces.front();
  need(piece.kind == Piece::Kind::Register && piece.register_id == kModel);
  return part_of(record, found->type(), piece.bit_offset, found->bit_size());
}

}  // namespace wavestep::engine
