#include "engine/control/controller.h"

namespace wavestep::engine {

Plan::Plan(const KnownThread& thread, std::unique_ptr<Controller> controller) : thread_(thread) {
  controllers_.push_back(std::move(controller));
}

std::variant<Finished, Motion> Plan::advance(Process& process) {
  Stack stack(process, thread_, thread_.lane, std::exchange(thread_.entered, nullptr));
  for (;;) {
    Verdict verdict = controllers_.back()->advance(stack);
    if (auto* motion = std::get_if<Motion>(&verdict)) return std::move(*motion);
    if (auto* helper = std::get_if<std::unique_ptr<Controller>>(&verdict)) {
      controllers_.push_back(std::move(*helper));
      continue;
    }
    controllers_.pop_back();
    if (controllers_.empty()) return std::get<Finished>(verdict);
  }
}

}  // namespace wavestep::engine
