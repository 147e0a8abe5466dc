#include <set>

#include "engine/check/reports.h"
#include "engine/provenance/origin.h"
#include "engine/provenance/question.h"
#include "engine/provenance/race_side.h"
#include "support/text.h"
#include "ui/cli/commands/commands.h"

namespace wavestep::cli {
namespace {

using engine::Hop;

/// Prints hops as they are found. Past the first few, it folds those that a loop repeats.
class HopPrinter {
 public:
  void add(const Hop& hop) {
    constexpr size_t kUnfolded = 12;
    ++count_;
    if (!kinds_.insert(hop.kind).second && count_ > kUnfolded) return void(++folded_);
    unfold(count_ - 1);
    say("{:3}  {}", count_, printable(hop.text));
  }
  void finish() { unfold(count_); }

 private:
  void unfold(size_t last) {
    if (folded_ != 0) say("     ... hops {} to {} repeat places above", last - folded_ + 1, last);
    folded_ = 0;
  }

  std::set<std::string> kinds_;
  size_t count_ = 0;
  size_t folded_ = 0;
};

void origin(Shell& shell, std::string_view expression) {
  if (expression.empty()) fail("Argument required (an expression).");
}

}  // namespace
}  // namespace wavestep::cli
