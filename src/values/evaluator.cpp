#include "values/evaluator.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/error.h"
#include "values/access.h"
#include "values/calls.h"
#include "values/members.h"
#include "values/names.h"
#include "values/print.h"
#include "values/text.h"
#include "values/type_traits.h"

namespace wavestep::values {
namespace {

using Kind = Node::Kind;

/// Its members are all there is to it, and each has whole bytes of its own within it.
bool is_plain_struct(const Type* type) {
  const symbols::TypeBody& body = type->stripped()->body();
  const uint64_t size = size_of(type);
  const auto is_plain = [size](const symbols::Member& member) {
    const uint64_t offset = member.bit_offset / 8;
    return member.is_static || (member.bit_size == 0 && !member.type->stripped()->is_reference() &&
                                offset < size && size_of(member.type) <= size - offset);
  };
  return is_record(type) && kind_of(type) != TypeKind::Union && !vector_shape_of(type) &&
         body.is_complete && body.is_passed_by_value && body.bases.empty() &&
         size <= kMaxValueSize && std::ranges::all_of(body.members, is_plain);
}

struct BuiltinFunction {
  std::string_view name;
  size_t arity;
  Builtin result;
  int64_t (*compute)(Program&, Arguments);
};

constexpr BuiltinFunction kBuiltinFunctions[] = {
    {"_isvoid", 1, Builtin::Int,
     [](Program&, Arguments a) -> int64_t { return kind_of(a[0].type()) == TypeKind::Void; }},
    {"_strlen", 1, Builtin::Long,
     [](Program& program, Arguments a) -> int64_t { return std::ssize(read_text(program, a[0])); }},
    {"_streq", 2, Builtin::Bool,
     [](Program& program, Arguments a) -> int64_t {
       return read_text(program, a[0]) == read_text(program, a[1]);
     }},
};

bool is_overloadable(const Value& value) {
  return is_record(value.type()) && !vector_shape_of(value.type());
}

/// One function for each kind of node.
class Evaluator {
 public:
  explicit Evaluator(Program& program) : program_(program) {}

  Value visit(const Node& node) {
    switch (node.kind) {
      case Kind::Literal: return node.value;
      case Kind::Name: return typed_name(node);
      case Kind::History: return history(node.name);
      case Kind::Dollar: return dollar(node.name);
      case Kind::Array: return array(node);
      case Kind::Unary: return unary(node.op, operand(node, 0));
      case Kind::Binary: return binary(node);
      case Kind::And:
      case Kind::Or: return logical(node);
      case Kind::Conditional: return conditional(node);
      case Kind::Comma: return comma(node);
      case Kind::Assign: return assign(node);
      case Kind::CompoundAssign:
      case Kind::PreIncrement:
      case Kind::PostIncrement: return update(node);
      case Kind::Dereference: return dereference(program_, operand(node, 0));
      case Kind::AddressOf: return address_of(node.operands[0]);
      case Kind::Subscript: return on_two(subscript, node);
      case Kind::Dot:
      case Kind::Arrow: return select_member(program_, object_of(node), node.name);
      case Kind::MemberPointer: return on_two(follow_member_pointer, node);
      case Kind::Call: return call(node, nullptr);
      case Kind::Cast: return cast_operand(node);
      case Kind::TypedMemory: return Value::at(node.type, address_in(node.operands[0]));
      case Kind::Repeat: return on_two(repeat, node);
      case Kind::InSpace: return in_space(node);
      case Kind::SizeOf: return size_of_type(type_of(node.operands[0]));
      case Kind::AlignOf: break;
    }
    return size_value(alignment_of(type_of(node.operands[0])));
  }

 private:
  Store& store() { return program_.context().store(); }

  Value operand(const Node& node, size_t index) {
    const Node& child = node.operands[index];
    Value value = program_.referent(visit(child));
    // A convenience variable may well be set by the time that a condition is really evaluated.
    const bool is_unset = child.kind == Kind::Dollar && value.type()->kind == TypeKind::Void;
    return is_unset && program_.types_only() ? Value::unknown(builtin_type(Builtin::Int)) : value;
  }

  /// Evaluates from left to right.
  Value on_two(Value (*operation)(Program&, const Value&, const Value&), const Node& node) {
    const Value left = operand(node, 0);
    return operation(program_, left, operand(node, 1));
  }

  const Type* type_of(const Node& node) {
    Program types(program_.context(), Program::Mode::TypesOnly);
    return types.referent(Evaluator(types).visit(node)).type();
  }

  /// Allows a symbol without debug information.
  Value visit_untyped(const Node& node) {
    return node.kind == Kind::Name ? resolve(program_, node.name) : visit(node);
  }

  Value typed_name(const Node& node) {
    Value value = resolve(program_, node.name);
    if (value.type()->kind == TypeKind::Error && is_untyped(value.type())) {
      fail("'{}' has unknown type; cast it to its declared type", node.name);
    }
    return value;
  }

  Value history(std::string_view name) {
    const bool is_relative = name.starts_with('$');
    if (is_relative) name.remove_prefix(1);
    uint64_t number = is_relative ? 1 : 0;
    if (std::from_chars(name.begin(), name.end(), number).ec == std::errc::result_out_of_range) {
      fail("Numeric constant too large.");
    }
    return is_relative ? store().history_back(number) : store().history(number);
  }

  Value dollar(std::string_view name) {
    if (std::optional<Value> known = program_.context().find_dollar(name)) return *std::move(known);
    return store().variable(name);
  }

  Value array(const Node& node) {
    const Type* element = nullptr;
    Bytes bytes;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const Value value = operand(node, i);
      if (element == nullptr) element = value.type();
      if (size_of(value.type()) != size_of(element))
        fail("array elements must all be the same size");
      if (program_.types_only() || bytes.size() > kMaxValueSize) continue;
      const Bytes part = convert(program_, value, element).bytes(program_.context());
      bytes.insert(bytes.end(), part.begin(), part.end());
    }
    return Value::of(program_.types().array_of(element, node.operands.size()), std::move(bytes));
  }

  Value unary(Operator op, const Value& value) {
    if (op == Operator::Not) return boolean(!is_true(program_, value));
    if (is_overloadable(value)) return call_operator(program_, spelling_of(op), std::array{value});
    return apply(program_, op, value);
  }

  Value binary(const Node& node) {
    Value left = operand(node, 0);
    // The right operand may change what the left one has named.
    if (node.operands[1].has_effects && is_scalar(left.type())) left = frozen(left);
    const Value right = operand(node, 1);
    if (is_overloadable(left) || is_overloadable(right)) {
      return call_operator(program_, spelling_of(node.op), std::array{left, right});
    }
    return apply(program_, node.op, left, right);
  }

  Value frozen(const Value& value) {
    return program_.types_only() ? value : value.snapshot(program_.context());
  }

  Value logical(const Node& node) {
    const bool first = is_true(program_, operand(node, 0));
    const bool decides = first == (node.kind == Kind::Or);
    if (decides && !program_.types_only()) return boolean(first);
    const bool second = is_true(program_, operand(node, 1));
    return boolean(decides ? first : second);
  }

  Value conditional(const Node& node) {
    const size_t taken = is_true(program_, operand(node, 0)) ? 1 : 2;
    Value value = visit(node.operands[taken]);
    const Type* other = type_of_untaken(node.operands[3 - taken]);
    if (!is_arithmetic(value.type()) || !is_arithmetic(other)) return value;
    // A character or enumerator is still shown as one if only a promotion would apply.
    const Type* common = common_type(value.type(), other);
    return is_same_type(common, promoted(value.type())) ? value : convert(program_, value, common);
  }

  /// The arm may well make no sense, as in `$_isvoid($p) ? 0 : $p->x`.
  const Type* type_of_untaken(const Node& node) {
    try {
      return type_of(node);
    } catch (const Error&) {
      if (program_.types_only()) throw;
      return builtin_type(Builtin::Void);
    }
  }

  Value comma(const Node& node) {
    visit(node.operands[0]);
    return visit(node.operands[1]);
  }

  bool is_convenience_variable(const Node& node) {
    return node.kind == Kind::Dollar && !program_.context().find_dollar(node.name);
  }

  Value set_variable(const std::string& name, const Value& value) {
    if (program_.types_only()) return value;
    store().set_variable(name, value, program_.context());
    return store().variable(name);
  }

  /// An operand that is meant for a `type`. Braces then hold the members of a plain struct.
  Value initializer(const Node& parent, size_t index, const Type* type) {
    const Node& node = parent.operands[index];
    if (node.kind != Kind::Array || !is_plain_struct(type)) return operand(parent, index);
    Bytes bytes(size_of(type));
    size_t used = 0;
    for (const symbols::Member& member : type->stripped()->body().members) {
      if (member.is_static || used == node.operands.size()) continue;
      const Value value = convert(program_, initializer(node, used++, member.type), member.type);
      if (program_.types_only()) continue;
      std::ranges::copy(value.bytes(program_.context()), &bytes[member.bit_offset / 8]);
    }
    if (used < node.operands.size()) fail("Too many initializers for {}.", type_name(type));
    return Value::of(type, std::move(bytes));
  }

  Value assign(const Node& node) {
    if (is_convenience_variable(node.operands[0])) {
      return set_variable(node.operands[0].name, operand(node, 1));
    }
    const Value target = operand(node, 0);
    const Value source = initializer(node, 1, target.type());
    // Copying the bytes of such an object would leave two owners of what it holds.
    const symbols::TypeBody& body = target.type()->stripped()->body();
    if (is_overloadable(target) && (!body.is_passed_by_value || !body.is_complete)) {
      return call_operator(program_, "=", std::array{target, source});
    }
    return program_.store(target, convert(program_, source, target.type()));
  }

  Value update(const Node& node) {
    const Value target = operand(node, 0);
    const bool is_compound = node.kind == Kind::CompoundAssign;
    const Value step =
        is_compound ? operand(node, 1) : Value::integer(builtin_type(Builtin::Int), 1);
    if (is_overloadable(target)) {
      std::string spelling(spelling_of(node.op));
      spelling += is_compound ? "=" : spelling_of(node.op);
      // The postfix form is told apart by a dummy argument.
      const std::array operands = {target, step};
      return call_operator(program_, spelling,
                           Arguments(operands).first(node.kind == Kind::PreIncrement ? 1 : 2));
    }
    const Value before = frozen(target);
    const Value result = convert(program_, apply(program_, node.op, before, step), target.type());
    const Value after = is_convenience_variable(node.operands[0])
                            ? set_variable(node.operands[0].name, result)
                            : program_.store(target, result);
    return node.kind == Kind::PostIncrement ? before : after;
  }

  Value address_of(const Node& node) {
    if (node.kind == Kind::Name) {
      if (std::optional<Value> pointer = make_member_pointer(program_, node.name)) return *pointer;
    }
    return program_.address_of(visit_untyped(node));
  }

  Address address_in(const Node& node) {
    const Value value = program_.decayed(visit(node));
    if (!is_scalar(value.type())) fail("Value can't be converted to integer.");
    return program_.target_of(value);
  }

  Value in_space(const Node& node) {
    const Address address{address_in(node.operands[0]).offset, *address_space_named(node.name)};
    return program_.pointer_to(builtin_type(Builtin::Void), address);
  }

  Value object_of(const Node& selection) {
    return selected_object(program_, visit(selection.operands[0]), selection.name,
                           selection.kind == Kind::Arrow);
  }

  static Value follow_member_pointer(Program& program, const Value& object, const Value& pointer) {
    const Value owner = member_pointer_object(program, object, pointer);
    const Type* member = pointer.type()->stripped()->target;
    if (kind_of(member) == TypeKind::Function) fail("A pointer to a method can only be called.");
    const int64_t offset = program.integer(pointer);
    if (offset < 0 && !program.types_only()) fail("Attempt to use a null pointer to a member.");
    return owner.part(member, static_cast<uint64_t>(offset) * 8);
  }

  Value cast_operand(const Node& node) {
    const Node& inner = node.operands[0];
    const Value value = inner.kind == Kind::Call ? call(inner, node.type) : visit_untyped(inner);
    return cast(program_, value, node.type, node.cast);
  }

  static Value size_of_type(const Type* type) {
    if (type->stripped()->is_record() && size_of(type) == 0 &&
        !type->stripped()->body().is_complete) {
      fail("Type {} is incomplete in the debug information.", type_name(type));
    }
    if (kind_of(type) == TypeKind::Array && !type->stripped()->count) {
      fail("The length of the array is not known.");
    }
    return size_value(size_of(type));
  }

  Value call(const Node& node, const Type* result) {
    std::vector<Value> arguments;
    for (size_t i = 1; i < node.operands.size(); ++i) arguments.push_back(operand(node, i));
    const Node& callee = node.operands[0];
    if (callee.kind == Kind::Name) return call_named(program_, callee.name, arguments, result);
    if (callee.kind == Kind::Dot || callee.kind == Kind::Arrow) {
      return call_member(object_of(callee), callee.name, arguments);
    }
    if (callee.kind == Kind::MemberPointer) {
      const Value pointer = operand(callee, 1);
      const Value object = member_pointer_object(program_, operand(callee, 0), pointer);
      if (kind_of(pointer.type()->stripped()->target) == TypeKind::Function) {
        return call_through_member_pointer(program_, object, pointer, arguments);
      }
      return call_value(program_, follow_member_pointer(program_, object, pointer), arguments,
                        result);
    }
    for (const BuiltinFunction& function : kBuiltinFunctions) {
      if (callee.kind != Kind::Dollar || callee.name != function.name) continue;
      if (arguments.size() != function.arity) {
        fail("You must provide {} argument{} for ${}.", function.arity,
             function.arity == 1 ? "" : "s", function.name);
      }
      return Value::integer(builtin_type(function.result),
                            program_.types_only() ? 1 : function.compute(program_, arguments));
    }
    return call_value(program_, visit(callee), arguments, result);
  }

  Value call_member(const Value& object, std::string_view name, Arguments arguments) {
    if (std::optional<Value> returned = call_method(program_, object, name, arguments)) {
      return *std::move(returned);
    }
    const std::optional<Value> member = find_member(program_, object, name);
    if (!member) fail("Couldn't find method {}::{}", type_name(object.type()->stripped()), name);
    return call_value(program_, *member, arguments, nullptr);
  }

  Program& program_;
};

}  // namespace

Value evaluate(Program& program, const Node& node) { return Evaluator(program).visit(node); }

bool is_true(Program& program, const Value& value) {
  const Value object = program.referent(value);
  if (!is_overloadable(object)) return program.truth(object);
  return program.truth(call_method(program, object, "operator bool", {}).value_or(object));
}

}  // namespace wavestep::values
