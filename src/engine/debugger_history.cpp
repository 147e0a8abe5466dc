// The part of Debugger that deals with the GPU's history.

#include "engine/debugger.h"
#include "engine/history/retreat.h"
#include "support/error.h"

namespace wavestep::engine {

void Debugger::set_recording(bool is_on) {
  if (is_on && is_running() && process().gpu().recording() == nullptr) {
    fail("{}", kRecordingNeedsVirtualGpu);
  }
  if (!is_on && is_running() && (is_in_past() || control().is_travelling())) {
    travel_to(recording().present());
  }
  control_settings_.records = is_on;
  if (is_running()) control().apply_record_settings();
}

void Debugger::set_record_limit(uint64_t bytes) {
  control_settings_.record_limit = bytes;
  if (is_running()) control().apply_record_settings();
}

void Debugger::reverse() { reverse(nullptr); }

void Debugger::reverse(std::unique_ptr<Retreat> retreat) {
  control().reverse(focus().thread(), std::move(retreat));
}

void Debugger::travel_to(target::Moment moment, const std::optional<target::Wave>& wave,
                         unsigned lane) {
  control().travel_to(focus().thread(), moment);
  Thread thread = is_in_past() ? focus().thread() : control().home();
  if (wave) thread = Thread::of_wave(*wave);
  if (!process().is_alive(thread)) thread = Thread::of_host(process().host().pid());
  if (is_in_past() || wave) process().known(thread).entered = nullptr;
  focus().select_thread(thread);
  if (wave && thread.is_wave()) focus().select_lane(lane);
}

}  // namespace wavestep::engine
