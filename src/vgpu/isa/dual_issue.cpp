#include "vgpu/isa/dual_issue.h"

#include <algorithm>
#include <utility>

#include "vgpu/isa/execution.h"

namespace wavestep::vgpu {
namespace {

/// Clear of those that modifiers use.
constexpr Destination kHeldResult{File::Temporary, 9};

void execute_both(Execution& x, const Instruction& in) {
  // Hardware skips it in wave64, which no program can have meant.
  if (x.wave->lane_count != 32) return stop_as_illegal(x, in);
  const DualIssue& dual = *in.dual;
  dual.first.handler(x, dual.first);
  dual.second.handler(x, dual.second);
  if (dual.postponed.file != File::None) {
    x.moves.merge(*x.rows(dual.postponed), *x.rows(kHeldResult), x.exec());
  }
}

bool reads_result(const Instruction& reader, const Instruction& writer) {
  return std::ranges::any_of(reader.sources, [&](const Source& source) {
    return source.file == File::Vector && source.value == writer.destination.index;
  });
}

}  // namespace

Instruction issue_together(const Instruction& x, const Instruction& y) {
  Instruction in{.dwords = std::max(x.dwords, y.dwords), .operation = x.operation};
  for (const Handler refusal : {stop_as_illegal, stop_as_unimplemented}) {
    if (x.handler != refusal && y.handler != refusal) continue;
    in.handler = refusal;
    return in;
  }
  DualIssue dual = reads_result(y, x) ? DualIssue{y, x} : DualIssue{x, y};
  if (reads_result(dual.second, dual.first)) {
    dual.postponed = std::exchange(dual.first.destination, kHeldResult);
  }
  in.vgprs = std::max(x.vgprs, y.vgprs);
  in.vector_alu = true;
  in.dual = std::make_shared<const DualIssue>(dual);
  in.handler = execute_both;
  return in;
}

}  // namespace wavestep::vgpu
