#pragma once

#include <string>
#include <vector>

#include "values/conversions.h"
#include "values/operators.h"
#include "values/value.h"

namespace wavestep::values {

/// A node of an expression's tree. The comments show the operands as a, b and c.
struct Node {
  enum class Kind {
    Literal,         ///< `value`
    Name,            ///< `name`, which may be qualified
    History,         ///< $, $$ or $n, by `name` without its first dollar
    Dollar,          ///< $`name`
    Array,           ///< {a, b, ...}
    Unary,           ///< `op` a
    Binary,          ///< a `op` b
    And,             ///< a && b
    Or,              ///< a || b
    Conditional,     ///< a ? b : c
    Comma,           ///< a, b
    Assign,          ///< a = b
    CompoundAssign,  ///< a `op`= b
    PreIncrement,    ///< ++a or --a, by `op`
    PostIncrement,   ///< a++ or a--, by `op`
    Dereference,     ///< *a
    AddressOf,       ///< &a
    Subscript,       ///< a[b]
    Dot,             ///< a.`name`
    Arrow,           ///< a->`name`
    MemberPointer,   ///< a.*b or a->*b
    Call,            ///< a(b, ...)
    Cast,            ///< (`type`) a, by `cast`
    TypedMemory,     ///< {`type`} a
    Repeat,          ///< a@b
    InSpace,         ///< `name`#a
    SizeOf,          ///< sizeof a
    AlignOf,         ///< alignof(a)
  };

  Kind kind = Kind::Literal;
  Operator op = Operator::Add;
  CastKind cast = CastKind::CStyle;
  std::string name;
  const Type* type = nullptr;
  Value value;
  std::vector<Node> operands;
  bool has_effects = false;  ///< It or something below it assigns or calls.
  unsigned height = 1;       ///< Limited by the parser, so that walking the tree may recurse.
};

}  // namespace wavestep::values
