#pragma once

#include <cstdint>
#include <vector>

#include "support/address.h"
#include "target/hit_filter.h"

namespace wavestep::engine {

/// Thrown for what an expression may do but a filter cannot.
struct BeyondFilters {};

/// A number that a filter computes for each lane.
enum class Term : uint32_t {};

/// Collects a filter's steps. Terms that no requirement needs cost nothing.
class FilterBuilder {
 public:
  using Op = target::FilterStep::Op;
  using Format = target::FilterStep::Format;

  /// A step without operands.
  Term input(Op op, uint64_t immediate = 0, Format format = {});
  Term constant(uint64_t number) { return input(Op::Constant, number); }
  Term unary(Op op, Term operand, Format format, uint64_t immediate = 0);
  Term binary(Op op, Term left, Term right, Format format = {});
  Term select(Term condition, Term if_set, Term if_clear);
  void require(Term condition);

  Term plus(Term term, uint64_t distance, Format format = {});
  /// The field that begins `shift` bits into a term.
  Term field(Term term, unsigned shift, Format format);
  /// A field of memory that begins `bit_offset` bits past an address.
  Term load(AddressSpace space, Term address, uint64_t bit_offset, Format format);

  std::vector<target::FilterStep> finish() const;

 private:
  Term add(const target::FilterStep& step);

  std::vector<target::FilterStep> steps_;
};

}  // namespace wavestep::engine
