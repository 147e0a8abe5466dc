#include "vgpu/device/scheduler.h"

#include <algorithm>
#include <deque>

namespace wavestep::vgpu {
namespace {

/// It bounds how long it takes to hold the device.
constexpr uint64_t kQuantum = 2048;

class RoundRobin final : public Scheduler {
 public:
  void add(Workgroup& workgroup) override { waiting_.push_back(&workgroup); }
  void remove(Workgroup& workgroup) override { std::erase(waiting_, &workgroup); }
  size_t waiting() const override { return waiting_.size(); }

  std::optional<Turn> next(bool can_start) override {
    Turn turn{.budget = kTurnBudget, .quantum = kQuantum};
    if (can_start && (waiting_.empty() || credit_ != 0)) return turn;
    if (waiting_.empty()) return std::nullopt;
    turn.workgroup = waiting_.front();
    waiting_.pop_front();
    credit_ = 2 * kTurnBudget;
    return turn;
  }

  void count(uint64_t instructions) override { credit_ -= std::min(credit_, instructions); }

 private:
  std::deque<Workgroup*> waiting_;
  /// Instructions until a waiting workgroup is due again: its own turn, and as much for new ones.
  uint64_t credit_ = 0;
};

}  // namespace

std::unique_ptr<Scheduler> make_round_robin_scheduler() { return std::make_unique<RoundRobin>(); }

}  // namespace wavestep::vgpu
