#include "values/parser.h"

#include <algorithm>
#include <utility>

#include "values/evaluator.h"
#include "values/literals.h"

namespace wavestep::values {
namespace {

using Kind = Node::Kind;

struct BinaryOperator {
  std::string_view spelling;
  int precedence;
  Kind kind;
  Operator op = Operator::Add;
};

constexpr BinaryOperator kBinaryOperators[] = {
    {"||", 1, Kind::Or},
    {"&&", 2, Kind::And},
    {"|", 3, Kind::Binary, Operator::BitOr},
    {"^", 4, Kind::Binary, Operator::BitXor},
    {"&", 5, Kind::Binary, Operator::BitAnd},
    {"==", 6, Kind::Binary, Operator::Equal},
    {"!=", 6, Kind::Binary, Operator::NotEqual},
    {"<", 7, Kind::Binary, Operator::Less},
    {">", 7, Kind::Binary, Operator::Greater},
    {"<=", 7, Kind::Binary, Operator::LessOrEqual},
    {">=", 7, Kind::Binary, Operator::GreaterOrEqual},
    {"<<", 8, Kind::Binary, Operator::ShiftLeft},
    {">>", 8, Kind::Binary, Operator::ShiftRight},
    {"@", 9, Kind::Repeat},
    {"+", 10, Kind::Binary, Operator::Add},
    {"-", 10, Kind::Binary, Operator::Subtract},
    {"*", 11, Kind::Binary, Operator::Multiply},
    {"/", 11, Kind::Binary, Operator::Divide},
    {"%", 11, Kind::Binary, Operator::Remainder},
    {".*", 12, Kind::MemberPointer},
    {"->*", 12, Kind::MemberPointer},
};

constexpr std::pair<std::string_view, CastKind> kNamedCasts[] = {
    {"static_cast", CastKind::Static},
    {"dynamic_cast", CastKind::Dynamic},
    {"reinterpret_cast", CastKind::Reinterpret},
    {"const_cast", CastKind::Static},
};

const BinaryOperator* find_binary(std::string_view spelling) {
  const auto* found = std::ranges::find(kBinaryOperators, spelling, &BinaryOperator::spelling);
  return found == std::end(kBinaryOperators) ? nullptr : found;
}

void adopt(Node& parent, Node child) {
  parent.height = std::max(parent.height, child.height + 1);
  if (parent.height > kMaxNesting) fail_as_too_deep();
  parent.has_effects |= child.has_effects || parent.kind == Kind::Assign ||
                        parent.kind == Kind::CompoundAssign || parent.kind == Kind::PreIncrement ||
                        parent.kind == Kind::PostIncrement || parent.kind == Kind::Call;
  parent.operands.push_back(std::move(child));
}

/// `node` with operands.
Node over(Node node, Node first) {
  adopt(node, std::move(first));
  return node;
}

Node over(Node node, Node first, Node second) {
  return over(over(std::move(node), std::move(first)), std::move(second));
}

Node over(Node node, std::vector<Node> operands) {
  for (Node& operand : operands) adopt(node, std::move(operand));
  return node;
}

Node literal(Value value) { return {.value = std::move(value)}; }

Node dollar(std::string_view name) {
  const std::string_view number = name.substr(name.starts_with('$') ? 1 : 0);
  const bool is_history = number.find_first_not_of("0123456789") == std::string_view::npos;
  return {.kind = is_history ? Kind::History : Kind::Dollar, .name = std::string(name)};
}

}  // namespace

Parser::Parser(std::string_view text, Context& context)
    : tokens_(text),
      program_(context, Program::Mode::TypesOnly),
      types_(tokens_, program_, [this] { return evaluate(program_, expression()).type(); }) {}

Node Parser::whole_expression() {
  if (tokens_.at_end()) fail("Argument required (expression to compute).");
  Node root = expression();
  expect_end();
  return root;
}

std::vector<Node> Parser::whole_list() {
  if (tokens_.at_end()) return {};
  std::vector<Node> all = list();
  expect_end();
  return all;
}

const Type* Parser::whole_type() {
  const Type* type = types_.type();
  return tokens_.at_end() ? type : nullptr;
}

void Parser::expect_end() {
  if (tokens_.peek().is(")")) fail("Junk after end of expression.");
  if (!tokens_.at_end()) tokens_.fail_here();
}

const Type* Parser::bracketed_type(std::string_view closer) {
  const size_t start = tokens_.mark();
  tokens_.take();
  const Type* type = types_.type();
  if (type != nullptr && tokens_.accept(closer)) return type;
  tokens_.rewind(start);
  return nullptr;
}

std::vector<Node> Parser::list() {
  std::vector<Node> all;
  do {
    all.push_back(assignment());
  } while (tokens_.accept(","));
  return all;
}

Node Parser::expression() {
  Node left = assignment();
  while (tokens_.accept(",")) left = over({.kind = Kind::Comma}, std::move(left), assignment());
  return left;
}

Node Parser::assignment() {
  const auto level = tokens_.nest();
  Node left = binary(1);
  const size_t start = tokens_.mark();
  const std::string_view spelling = tokens_.take_operator();
  if (spelling == "=") return over({.kind = Kind::Assign}, std::move(left), assignment());
  if (spelling == "?") {
    Node conditional = over({.kind = Kind::Conditional}, std::move(left), expression());
    tokens_.expect(":");
    return over(std::move(conditional), assignment());
  }
  if (spelling.ends_with('=')) {
    if (const BinaryOperator* entry = find_binary(spelling.substr(0, spelling.size() - 1))) {
      return over({.kind = Kind::CompoundAssign, .op = entry->op}, std::move(left), assignment());
    }
  }
  tokens_.rewind(start);
  return left;
}

Node Parser::binary(int lowest_precedence) {
  Node left = unary();
  while (true) {
    const size_t start = tokens_.mark();
    const BinaryOperator* entry = find_binary(tokens_.take_operator());
    if (entry == nullptr || entry->precedence < lowest_precedence) {
      tokens_.rewind(start);
      return left;
    }
    const auto level = tokens_.nest();
    left = over({.kind = entry->kind, .op = entry->op}, std::move(left),
                binary(entry->precedence + 1));
  }
}

Node Parser::unary() {
  const auto level = tokens_.nest();
  constexpr std::string_view kPrefixes[] = {"+", "-", "~", "!", "*", "&", "++", "--"};
  for (const std::string_view spelling : kPrefixes) {
    if (tokens_.accept(spelling)) return prefixed(spelling);
  }
  if (tokens_.accept("sizeof")) return size_query(Kind::SizeOf);
  if (tokens_.accept("alignof") || tokens_.accept("_Alignof")) return size_query(Kind::AlignOf);
  if (const Type* type = tokens_.peek().is("(") ? bracketed_type(")") : nullptr) {
    return over({.kind = Kind::Cast, .type = type}, unary());
  }
  if (const Type* type = tokens_.peek().is("{") ? bracketed_type("}") : nullptr) {
    return over({.kind = Kind::TypedMemory, .type = type}, unary());
  }
  if (tokens_.peek().kind == Token::Kind::Word && tokens_.peek(1).is("#")) {
    const std::string space(tokens_.take().text);
    if (!address_space_named(space)) fail("Address space {} not recognized.", space);
    tokens_.take();
    return over({.kind = Kind::InSpace, .name = space}, unary());
  }
  return postfix(primary());
}

Node Parser::prefixed(std::string_view spelling) {
  if (spelling == "*") return over({.kind = Kind::Dereference}, unary());
  if (spelling == "&") return over({.kind = Kind::AddressOf}, unary());
  if (spelling == "~") return over({.kind = Kind::Unary, .op = Operator::Complement}, unary());
  if (spelling == "!") return over({.kind = Kind::Unary, .op = Operator::Not}, unary());
  const Operator op = spelling.starts_with('+') ? Operator::Add : Operator::Subtract;
  if (spelling.size() == 1) return over({.kind = Kind::Unary, .op = op}, unary());
  return over({.kind = Kind::PreIncrement, .op = op}, unary());
}

Node Parser::size_query(Kind kind) {
  const Type* type = tokens_.peek().is("(") ? bracketed_type(")") : nullptr;
  return over({.kind = kind}, type != nullptr ? literal(Value::unknown(type)) : unary());
}

Node Parser::postfix(Node operand) {
  while (true) {
    if (tokens_.accept("[")) {
      operand = over({.kind = Kind::Subscript}, std::move(operand), expression());
      tokens_.expect("]");
    } else if (tokens_.accept("(")) {
      operand = over({.kind = Kind::Call}, std::move(operand));
      if (!tokens_.peek().is(")")) operand = over(std::move(operand), list());
      tokens_.expect(")");
    } else if (tokens_.peek().is(".") || tokens_.peek().is("->")) {
      const Kind kind = tokens_.take().is(".") ? Kind::Dot : Kind::Arrow;
      operand = over({.kind = kind, .name = types_.member_name()}, std::move(operand));
      if (operand.name.empty()) tokens_.fail_here();
    } else if (tokens_.peek().is("++") || tokens_.peek().is("--")) {
      const Operator op = tokens_.take().is("++") ? Operator::Add : Operator::Subtract;
      operand = over({.kind = Kind::PostIncrement, .op = op}, std::move(operand));
    } else {
      return operand;
    }
  }
}

Node Parser::primary() {
  const Token& token = tokens_.peek();
  switch (token.kind) {
    case Token::Kind::Number: return literal(number_literal(tokens_.take().text));
    case Token::Kind::Character:
      return literal(character_literal(token.prefix, tokens_.take().units.front()));
    case Token::Kind::String: return string();
    case Token::Kind::Dollar: return dollar(tokens_.take().text.substr(1));
    default: break;
  }
  if (tokens_.accept("(")) {
    Node inner = expression();
    tokens_.expect(")");
    return inner;
  }
  if (tokens_.accept("{")) {
    Node array = over({.kind = Kind::Array}, list());
    tokens_.expect("}");
    return array;
  }
  if (token.is("true") || token.is("false")) return literal(boolean(tokens_.take().is("true")));
  if (tokens_.accept("nullptr")) return literal(Value::of(builtin_type(Builtin::NullPointer), {}));
  for (const auto& [keyword, kind] : kNamedCasts) {
    if (tokens_.accept(keyword)) return named_cast(kind);
  }
  return named();
}

Node Parser::named_cast(CastKind kind) {
  if (!tokens_.peek().is("<")) tokens_.fail_here();
  const Type* type = bracketed_type(">");
  if (type == nullptr) {
    tokens_.take();
    tokens_.fail_here();
  }
  tokens_.expect("(");
  Node cast = over({.kind = Kind::Cast, .cast = kind, .type = type}, expression());
  tokens_.expect(")");
  return cast;
}

Node Parser::named() {
  if (tokens_.peek().is("decltype") || tokens_.peek().is("typeof")) tokens_.fail_here();
  const size_t start = tokens_.mark();
  if (const Type* type = types_.simple_type()) {
    if (tokens_.accept("(")) {
      Node cast = over({.kind = Kind::Cast, .type = type}, expression());
      tokens_.expect(")");
      return cast;
    }
    tokens_.rewind(start);
  }
  if (types_.type() != nullptr) {
    expect_end();
    fail("Attempt to use a type name as an expression");
  }
  std::string name = types_.name();
  if (name.empty()) tokens_.fail_here();
  return {.kind = Kind::Name, .name = std::move(name)};
}

Node Parser::string() {
  char prefix = 0;
  std::u32string units;
  while (tokens_.peek().kind == Token::Kind::String) {
    const Token& part = tokens_.take();
    if (part.prefix != 0) prefix = part.prefix;
    units += part.units;
  }
  return literal(string_literal(prefix, units, program_.types()));
}

}  // namespace wavestep::values
