#include <algorithm>
#include <bit>
#include <list>
#include <random>
#include <unordered_map>
#include <vector>

#include "vgpu/device/scheduler.h"
#include "vgpu/device/workgroup.h"

namespace wavestep::vgpu {
namespace {

/// Each dispatch has its own random numbers, so that its order does not depend on when the host
/// happened to launch others.
class Seeded final : public Scheduler {
 public:
  explicit Seeded(uint64_t seed) : seed_(seed) {}

  void begin(const RunningDispatch& dispatch) override {
    std::seed_seq seeds{seed_, seed_ >> 32, launches_[dispatch.launch.entry()]++};
    Pool& pool = pools_.emplace_back(Pool{&dispatch, std::mt19937_64(seeds)});
    pool.first_width = 1 + pool.random() % kMaxFirstWidth;
  }
  void end(const RunningDispatch& dispatch) override { pools_.erase(pool_of(dispatch)); }

  void add(Workgroup& workgroup) override {
    pool_of(*workgroup.dispatch)->waiting.push_back(&workgroup);
    ++waiting_;
  }
  void remove(Workgroup& workgroup) override {
    waiting_ -= std::erase(pool_of(*workgroup.dispatch)->waiting, &workgroup);
  }
  size_t waiting() const override { return waiting_; }

  std::optional<Turn> next(bool can_start) override {
    if (can_start) return Turn{};  // The device fills before any wave moves.
    if (waiting_ == 0) return std::nullopt;
    do {
      pools_.splice(pools_.end(), pools_, pools_.begin());
    } while (pools_.front().waiting.empty());
    --waiting_;
    return pools_.front().draw();
  }

  void count(uint64_t) override {}

 private:
  // Of a quantum, in bits.
  static constexpr unsigned kMaxFirstWidth = 7, kMaxWidth = 12;

  struct Pool {
    /// Races show when waves change often, and kernels are fast when they do not. So the turns of a
    /// dispatch grow longer as it goes on.
    Turn draw() {
      constexpr uint64_t kShortTurns = 4096;
      std::swap(waiting[random() % waiting.size()], waiting.back());
      Workgroup* const workgroup = waiting.back();
      waiting.pop_back();
      const uint64_t widest =
          std::min<uint64_t>(first_width + std::bit_width(turns++ / kShortTurns), kMaxWidth);
      const uint64_t longest = uint64_t{2} << random() % widest;
      const uint64_t quantum = 1 + random() % longest;
      return {workgroup, quantum, quantum, random()};
    }

    const RunningDispatch* dispatch;
    std::mt19937_64 random;  ///< Its numbers are the same in every library; no distribution's are.
    std::vector<Workgroup*> waiting;
    unsigned first_width = 0;
    uint64_t turns = 0;
  };

  std::list<Pool>::iterator pool_of(const RunningDispatch& dispatch) {
    return std::ranges::find(pools_, &dispatch, &Pool::dispatch);
  }

  const uint64_t seed_;
  std::unordered_map<uint64_t, uint64_t> launches_;  ///< Of each kernel.
  std::list<Pool> pools_;                            ///< They take turns.
  size_t waiting_ = 0;
};

}  // namespace

std::unique_ptr<Scheduler> make_seeded_scheduler(uint64_t seed) {
  return std::make_unique<Seeded>(seed);
}

}  // namespace wavestep::vgpu
