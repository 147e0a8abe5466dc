#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "values/context.h"
#include "values/value.h"

// Everything here throws `Error`, with GDB's message where GDB has one.

namespace wavestep::values {

struct Node;

/// A parsed C++ expression. Types in it are bound when it is parsed; variables and functions are
/// looked up in the context of each evaluation. It is immutable and cheap to copy.
class Expression {
 public:
  static Expression parse(std::string_view text, Context& context);
  /// Expressions between commas. Empty text gives none.
  static std::vector<Expression> parse_list(std::string_view text, Context& context);

  /// The result may be lazy.
  Value evaluate(Context& context) const;
  /// Evaluates it as a condition.
  bool holds(Context& context) const;
  /// Writes nothing, calls nothing and needs nothing to be readable. It visits both sides of `&&`,
  /// `||` and `?:`, so it also proves that every name resolves.
  const Type* type(Context& context) const;
  /// Whether it assigns or calls.
  bool has_effects() const;
  const Node& root() const { return *root_; }

 private:
  explicit Expression(Node root);

  std::shared_ptr<const Node> root_;
};

/// Null if `text` is not a type, as when it is an expression.
const Type* parse_type(std::string_view text, Context& context);

/// Parses and evaluates.
Value evaluate(std::string_view text, Context& context);

int64_t to_integer(const Value& value, Context& context);
/// Where a pointer or integer points, or where an array or function is.
Address to_address(const Value& value, Context& context);
/// The characters of an array, pointer or std::string, up to the terminator. Not escaped.
std::string to_text(const Value& value, Context& context);
/// As a C cast does.
Value cast(const Value& value, const Type* type, Context& context);

}  // namespace wavestep::values
