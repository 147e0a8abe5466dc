#include "engine/focus.h"

#include <algorithm>

#include "support/error.h"

namespace wavestep::engine {

size_t level_of(const Stop& stop, Stack& stack) {
  const bool is_event = stop.reason == Stop::Reason::Finding ||
                        std::ranges::any_of(stop.hits, &BreakpointHit::is_event);
  return is_event ? users_frame(stack).level : 0;
}

namespace {

const symbols::Function* innermost_function(Process& process, const Thread& thread) {
  const uint64_t pc = process.pc(thread);
  const Image* const image = process.program().image_at(pc);
  return image != nullptr ? image->module->innermost_function_at(pc - image->bias) : nullptr;
}

/// Whether it is about what a wave's next instruction will do, and not about a line.
bool blames_instruction(const Stop& stop) {
  const auto is_nan = [](const BreakpointHit& hit) { return !hit.process_event.empty(); };
  return stop.thread.is_wave() &&
         (stop.reason == Stop::Reason::Finding || std::ranges::any_of(stop.hits, is_nan));
}

}  // namespace

Focus::Focus(const Surroundings& surroundings, const RunControl& control, const Thread& thread)
    : surroundings_(surroundings),
      control_(control),
      process_(*surroundings.process),
      thread_(process_.known(thread)) {}

View Focus::view() const {
  if (!is_alive()) fail("The selected thread has exited. See \"help thread\".");
  if (is_running()) fail("Selected thread is running.");
  return {surroundings_, thread_, level_};
}

void Focus::select_thread(const Thread& thread) {
  thread_ = process_.known(thread);
  level_ = 0;
}

void Focus::select_lane(unsigned lane) {
  if (!thread_.is_wave() ? lane != 0 : lane >= thread_.wave.lane_count) {
    fail("Lane {} does not exist on this thread.", lane);
  }
  process_.known(thread_).lane = lane;
  select_thread(thread_);
}

void Focus::select_work_item(const target::Dim3& block, const target::Dim3& item) {
  std::vector<std::pair<target::Wave, unsigned>> matches;
  bool has_block = false;
  for (const target::Wave& wave : process_.gpu().waves()) {
    if (wave.is_stray() || wave.workgroup != block) continue;
    has_block = true;
    if (const auto lane = process_.geometry_of(wave).lane_at(item))
      matches.emplace_back(wave, *lane);
  }
  if (thread_.is_wave() && process_.gpu().find_dispatch(thread_.wave.dispatch)) {
    std::erase_if(matches,
                  [&](const auto& match) { return match.first.dispatch != thread_.wave.dispatch; });
  }

  const std::string block_name = strfmt("({},{},{})", block[0], block[1], block[2]);
  if (!has_block) {
    fail("Block {} is not on the GPU: it has finished, has not started, or is outside the grid.",
         block_name);
  }
  if (matches.empty()) {
    fail(
        "Thread ({},{},{}) of block {} is not on the GPU: it has finished, or is outside the "
        "block.",
        item[0], item[1], item[2], block_name);
  }
  if (matches.size() > 1)
    fail("Several dispatches have that work-item. Select a wave of the one that you mean first.");
  select_thread(Thread::of_wave(matches[0].first));
  select_lane(matches[0].second);
}

void Focus::enter_inlined_calls() {
  thread_.entered = process_.known(thread_).entered = innermost_function(process_, thread_);
}

void Focus::follow(const Stop& stop, bool moves) {
  if (stop.reason == Stop::Reason::ThreadExited) return;
  KnownThread& known = process_.known(stop.thread);
  known.entered = blames_instruction(stop) ? innermost_function(process_, known) : stop.entered;
  // A step stays with its lane, even one that it leaves inactive.
  if (known.is_wave() && stop.reason != Stop::Reason::StepEnded) {
    const LaneMask candidates = stop.lanes != 0 ? stop.lanes : process_.active_lanes(known);
    if (candidates != 0 && !has_lane(candidates, known.lane))
      known.lane = std::countr_zero(candidates);
  }
  if (!moves && thread_ != known) return;
  thread_ = known;
  level_ = level_of(stop, View(surroundings_, known).stack());
}

}  // namespace wavestep::engine
