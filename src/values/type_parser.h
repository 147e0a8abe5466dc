#pragma once

#include <functional>
#include <string>
#include <vector>

#include "values/program.h"
#include "values/token_stream.h"

namespace wavestep::values {

/// Parses names and types. C++ cannot be parsed without knowing what its names stand for, so
/// this asks the program. A function that gives nothing has taken no tokens.
class TypeParser {
 public:
  /// Parses an expression and gives its type, for `decltype`.
  using OperandParser = std::function<const Type*()>;

  TypeParser(TokenStream& tokens, Program& program, OperandParser parse_operand)
      : tokens_(tokens), program_(program), parse_operand_(std::move(parse_operand)) {}

  /// "const int *[3]"
  const Type* type();
  /// "int" or "ns::Point", as at the start of a functional cast.
  const Type* simple_type();
  /// "x", "::ns::Box<int>::size", "operator[]" or "'file.cpp'::x".
  std::string name();
  /// The same after a dot or arrow.
  std::string member_name();

 private:
  /// One step from a type to the next: a pointer to it, an array of it, and so on.
  using Derivation = std::function<const Type*(const Type*)>;
  using Derivations = std::vector<Derivation>;

  std::string qualified_name(bool is_member);
  std::string component();
  bool skip_template_arguments();

  const Type* specifiers();
  const Type* builtin();
  const Type* elaborated();
  void qualifiers(Derivations& steps);
  bool pointer_operator(Derivations& steps);
  bool declarator(Derivations& steps);
  bool array_suffix(Derivations& steps);
  bool parameter_suffix(Derivations& steps);

  TokenStream& tokens_;
  Program& program_;
  OperandParser parse_operand_;
};

}  // namespace wavestep::values
