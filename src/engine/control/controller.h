#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "engine/stack/stack.h"
#include "support/motion.h"

namespace wavestep::engine {

class Controller;

struct Finished {
  const symbols::Function* entered = nullptr;  ///< See `Stack`.
};

/// Stop here, move on, or let another controller go first.
using Verdict = std::variant<Finished, Motion, std::unique_ptr<Controller>>;

/// One piece of stepping logic. It never moves a thread or waits for one: it is shown where the
/// thread is, first at the start and then after every motion that it asked for, and gives a
/// verdict.
class Controller {
 public:
  virtual ~Controller() = default;
  virtual Verdict advance(Stack& stack) = 0;
  /// Whether it is what `set scheduler-locking step` means: a line or an instruction.
  virtual bool is_step() const { return false; }
};

/// A stack of controllers at work on one lane of one thread. When the top one finishes, the one
/// that started it gives the next verdict.
class Plan {
 public:
  Plan(const KnownThread& thread, std::unique_ptr<Controller> controller);

  const Thread& thread() const { return thread_; }
  bool is_step() const { return controllers_.front()->is_step(); }
  std::variant<Finished, Motion> advance(Process& process);

 private:
  KnownThread thread_;
  std::vector<std::unique_ptr<Controller>> controllers_;
};

}  // namespace wavestep::engine
