#include "engine/conditions/compiler.h"

#include <algorithm>

#include "engine/conditions/filter_names.h"
#include "support/error.h"
#include "values/evaluator.h"

namespace wavestep::engine {
namespace {

using values::Node;
using Kind = Node::Kind;
using Op = FilterBuilder::Op;

void add_conjuncts(const Node& node, std::vector<const Node*>& conjuncts) {
  if (node.kind != Kind::And) return conjuncts.push_back(&node);
  for (const Node& operand : node.operands) add_conjuncts(operand, conjuncts);
}

/// Those that are evaluated before the condition has any effect.
std::vector<const Node*> harmless_conjuncts(const values::Expression& condition) {
  std::vector<const Node*> conjuncts;
  add_conjuncts(condition.root(), conjuncts);
  conjuncts.erase(std::ranges::find_if(conjuncts, &Node::has_effects), conjuncts.end());
  return conjuncts;
}

bool is_same_throughout_dispatch(const Node& node) {
  switch (node.kind) {
    case Kind::Literal: return true;
    case Kind::Dollar: return node.name == "_graph_launch" || node.name == "_graph_node";
    case Kind::Unary:
    case Kind::Binary:
    case Kind::And:
    case Kind::Or:
    case Kind::Conditional: return std::ranges::all_of(node.operands, is_same_throughout_dispatch);
    default: return false;
  }
}

/// The counterpart of the values layer's evaluator.
class Compiler {
 public:
  Compiler(const Program& program, ExpressionContext& context, FilterBuilder& builder)
      : builder_(builder),
        program_(context),
        operations_(builder, program_),
        names_(program, context, builder, operations_) {}

  Term truth(const Node& node) { return operations_.truth(compile(node)); }

 private:
  Operand compile(const Node& node) { return operations_.referent(visit(node)); }

  Operand visit(const Node& node) {
    const auto operand = [&](size_t index) { return compile(node.operands[index]); };
    switch (node.kind) {
      case Kind::Literal: return Operand::of(node.value);
      case Kind::Name: return names_.resolve(node.name);
      case Kind::Dollar:
        // Convenience variables may change while the program runs.
        if (node.name != "_lane") throw BeyondFilters();
        return {values::builtin_type(values::Builtin::Int), builder_.input(Op::Lane)};
      case Kind::Unary: return operations_.apply(node.op, operand(0));
      case Kind::Binary: return operations_.apply(node.op, operand(0), operand(1));
      case Kind::And:
      case Kind::Or: return logical(node);
      case Kind::Conditional:
        return operations_.choose(truth(node.operands[0]), operand(1), operand(2));
      case Kind::Dereference: return operations_.dereference(operand(0));
      case Kind::AddressOf: return operations_.address_of(operand(0));
      case Kind::Subscript: return operations_.subscript(operand(0), operand(1));
      case Kind::Dot:
      case Kind::Arrow: return operations_.member(operand(0), node.name, node.kind == Kind::Arrow);
      case Kind::Cast:
        if (node.cast == values::CastKind::Dynamic) throw BeyondFilters();
        return operations_.cast(operand(0), node.type);
      default: throw BeyondFilters();
    }
  }

  Operand logical(const Node& node) {
    const Term first = truth(node.operands[0]), no = builder_.constant(0);
    const Term second = builder_.binary(Op::NotEqual, truth(node.operands[1]), no);
    return Operations::boolean(node.kind == Kind::And
                                   ? builder_.select(first, second, no)
                                   : builder_.select(first, builder_.constant(1), second));
  }

  FilterBuilder& builder_;
  values::Program program_;
  Operations operations_;
  FilterNames names_;
};

/// The site as the stack of a wave that stops there has it.
symbols::CodeSite innermost_frame_at(const Image& image, symbols::CodeSite site) {
  const symbols::Scope* scope = image.module->scope_at(site.address);
  while (scope != nullptr && is_call_ahead(*scope->function, site.address, site.function)) {
    scope = scope->function->body->parent;
  }
  site.function = scope != nullptr ? scope->function : nullptr;
  return site;
}

void require_conjuncts(FilterBuilder& builder, const Program& program, ExpressionContext& context,
                       std::string_view text) {
  const values::Expression condition = values::Expression::parse(text, context);
  Compiler compiler(program, context, builder);
  for (const Node* conjunct : harmless_conjuncts(condition)) {
    try {
      builder.require(compiler.truth(*conjunct));
    } catch (const BeyondFilters&) {
      continue;
    }
  }
}

}  // namespace

target::HitFilter compile_filter(const Surroundings& surroundings, const Image& image,
                                 const symbols::CodeSite& site, std::string_view condition) {
  FilterBuilder builder;
  try {
    ExpressionContext context(surroundings, &image, innermost_frame_at(image, site));
    require_conjuncts(builder, surroundings.program, context, condition);
  } catch (const Error&) {
    // A lane that gets this far stops its wave, and the engine then meets the same error.
    return {builder.finish()};
  }
  return {builder.finish()};
}

bool fails_for_dispatch(const values::Expression& condition, values::Context& context) {
  values::Program program(context);
  return std::ranges::any_of(harmless_conjuncts(condition), [&](const Node* conjunct) {
    return is_same_throughout_dispatch(*conjunct) &&
           !values::is_true(program, values::evaluate(program, *conjunct));
  });
}

}  // namespace wavestep::engine
