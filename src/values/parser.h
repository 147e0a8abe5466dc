#pragma once

#include <string_view>
#include <vector>

#include "values/program.h"
#include "values/syntax.h"
#include "values/token_stream.h"
#include "values/type_parser.h"

namespace wavestep::values {

/// Recursive descent, with precedence climbing for the binary operators. Each public function
/// parses the whole text.
class Parser {
 public:
  Parser(std::string_view text, Context& context);

  Node whole_expression();
  std::vector<Node> whole_list();
  /// Null if the text is not a type.
  const Type* whole_type();

 private:
  void expect_end();
  /// A type followed by `closer`, after the opening bracket that is the next token.
  const Type* bracketed_type(std::string_view closer);
  std::vector<Node> list();

  Node expression();
  Node assignment();
  Node binary(int lowest_precedence);
  Node unary();
  Node prefixed(std::string_view spelling);
  Node size_query(Node::Kind kind);
  Node postfix(Node operand);
  Node primary();
  Node named_cast(CastKind kind);
  Node named();
  Node string();

  TokenStream tokens_;
  Program program_;
  TypeParser types_;
};

}  // namespace wavestep::values
