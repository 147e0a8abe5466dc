#include <csignal>

#include "engine/check/memory_facts.h"
#include "engine/check/order_facts.h"
#include "engine/check/reports.h"
#include "engine/check/untraced_program.h"

namespace wavestep::engine {
namespace {

/// Answers the checks of one process, and passes on what they find.
class Inquiry final : public findings::Client {
 public:
  Inquiry(std::shared_ptr<Reports> reports, target::UntracedProcess process,
          std::function<void()> wake)
      : reports_(std::move(reports)), program_(std::move(process)), wake_(std::move(wake)) {}

  findings::Kinds kinds() const override { return kinds_; }
  findings::MemoryFacts& memory_facts() override { return *memory_facts_; }
  findings::OrderFacts& order_facts() override { return *order_facts_; }
  findings::Progress& progress() override { return reports_->progress(); }

  findings::Receipt add(const findings::Finding& finding) override {
    const findings::Receipt receipt =
        reports_->add(narrate(program_.with_all_code().origins(), finding), finding);
    if (receipt.stops) wake_();
    if (finding.is_fatal && !wake_) kill(program_.pid(), SIGKILL);
    return receipt;
  }

 private:
  const std::shared_ptr<Reports> reports_;
  const findings::Kinds kinds_ = reports_->kinds();
  UntracedProgram program_;
  const std::function<void()> wake_;  ///< Empty without a debugger.
  const std::unique_ptr<findings::MemoryFacts> memory_facts_ = make_memory_facts(program_);
  const std::unique_ptr<findings::OrderFacts> order_facts_ = make_order_facts(program_);
};

}  // namespace

std::shared_ptr<findings::Client> Reports::make_client(target::UntracedProcess process,
                                                       std::function<void()> wake) {
  return std::make_shared<Inquiry>(shared_from_this(), std::move(process), std::move(wake));
}

}  // namespace wavestep::engine
