#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace wavestep::vgpu {

/// All terms are 64 bits wide. An operand is cut to its type and extended with zeros.
enum class Term : uint8_t {
  // Leaves.
  Source,    ///< The one that `Node::number` counts. A lane mask gives the lane's bit.
  Constant,  ///< `Node::number`
  Previous,  ///< What the destination held.
  Result,    ///< What it gets.
  Scc,
  Vcc,
  Exec,

  Not,
  Reverse,  ///< The order of the bits.
  Mix,      ///< Of one: every bit depends on every bit.
  And,
  Or,
  Xor,
  Add,
  Subtract,
  Multiply,
  ShiftLeft,  ///< Of a value, by a count below 64.
  ShiftRight,
  ShiftRightSigned,
  Place,  ///< A left shift that only puts a field where it belongs.
  Equal,
  Less,
  LessSigned,
  Field,  ///< Of a value, a position and a width.
  SignedField,
  Choose,  ///< Of a bit, and the values for one and for zero.
  Bytes,   ///< Of eight bytes and four selectors, as v_perm_b32.
};

constexpr unsigned arity_of(Term term) {
  return term < Term::Not                            ? 0
         : term < Term::And                          ? 1
         : term < Term::Field || term == Term::Bytes ? 2
                                                     : 3;
}

/// An expression in one lane's operands. An empty one stands for no value.
class Formula {
 public:
  struct Node {
    Term term;
    uint64_t number = 0;
  };
  /// No formula needs more values at once.
  static constexpr size_t kMaxDepth = 8;

  Formula() = default;
  Formula(uint64_t constant) : nodes_{{Term::Constant, constant}} {}  // NOLINT(*-explicit-*)
  explicit Formula(Node leaf) : nodes_{leaf} {}
  Formula(Term term, std::initializer_list<Formula> operands) {
    for (const Formula& operand : operands)
      nodes_.insert(nodes_.end(), operand.nodes_.begin(), operand.nodes_.end());
    nodes_.push_back({term});
  }

  bool empty() const { return nodes_.empty(); }
  bool has(Term term) const { return std::ranges::count(nodes_, term, &Node::term) != 0; }
  /// Each follows its operands.
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  std::vector<Node> nodes_;
};

}  // namespace wavestep::vgpu
