#include "values/expression.h"

#include <utility>

#include "support/error.h"
#include "values/conversions.h"
#include "values/evaluator.h"
#include "values/parser.h"
#include "values/text.h"
#include "values/type_traits.h"

namespace wavestep::values {

Expression::Expression(Node root) : root_(std::make_shared<const Node>(std::move(root))) {}

Expression Expression::parse(std::string_view text, Context& context) {
  return Expression(Parser(text, context).whole_expression());
}

std::vector<Expression> Expression::parse_list(std::string_view text, Context& context) {
  std::vector<Expression> all;
  for (Node& root : Parser(text, context).whole_list()) all.push_back(Expression(std::move(root)));
  return all;
}

Value Expression::evaluate(Context& context) const {
  Program program(context);
  return values::evaluate(program, *root_);
}

bool Expression::holds(Context& context) const {
  Program program(context);
  return is_true(program, values::evaluate(program, *root_));
}

const Type* Expression::type(Context& context) const {
  Program program(context, Program::Mode::TypesOnly);
  return values::evaluate(program, *root_).type();
}

bool Expression::has_effects() const { return root_->has_effects; }

const Type* parse_type(std::string_view text, Context& context) {
  return Parser(text, context).whole_type();
}

Value evaluate(std::string_view text, Context& context) {
  return Expression::parse(text, context).evaluate(context);
}

int64_t to_integer(const Value& value, Context& context) { return Program(context).integer(value); }

Address to_address(const Value& value, Context& context) {
  Program program(context);
  const Value pointer = program.decayed(value);
  if (!is_scalar(pointer.type())) fail("Value can't be converted to integer.");
  return program.target_of(pointer);
}

std::string to_text(const Value& value, Context& context) {
  Program program(context);
  return read_text(program, value);
}

Value cast(const Value& value, const Type* type, Context& context) {
  Program program(context);
  return cast(program, value, type);
}

}  // namespace wavestep::values
