// The part of Pilot that decides what becomes of a wave that has halted.

#include <algorithm>
#include <utility>

#include "support/text.h"
#include "target/dbgapi/pilot.h"
#include "target/dbgapi/saved_wave.h"

namespace wavestep::target::dbgapi {

namespace {

using Cause = abi::WaveStopReason;

/// Hardware leaves the pc past a program's s_trap, which may be the last of its function.
void back_up_to_own_trap(const HaltedWave& wave) {
  const uint64_t address = wave.pc() - wave.architecture().breakpoint_pc_adjust();
  const std::optional<symbols::Instruction> instruction = wave.instruction_at(address);
  if (instruction && trim(instruction->text).starts_with("s_trap")) {
    wave.write_register(amdgpu::kPc, bytes_of(address));
  }
}

/// "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)" of gfx11 and later, and no instruction of earlier GPUs.
constexpr uint32_t kReleaseVgprs = 0xbfb60003;

}  // namespace

void Pilot::take_events() {
  while (const std::optional<WaveId> wave = process_.next_wave_event()) {
    try {
      on_halt(*wave);
    } catch (const Ended&) {
      on_end(*wave);
    }
  }
}

const std::vector<WaveId>& Pilot::survey() {
  process_.suspend_queues();
  take_events();
  const std::vector<WaveId>& waves = process_.suspend_queues();  // An event may have added a queue.
  std::vector<WaveId> ended;
  for (const auto& [wave, course] : courses_) {
    if (!std::ranges::binary_search(waves, wave)) ended.push_back(wave);
  }
  for (const WaveId wave : ended) on_end(wave);
  return waves;
}

void Pilot::on_end(WaveId id) {
  idle_.erase(id);
  auto entry = courses_.extract(id);
  if (!entry) return;
  Course& course = entry.mapped();
  if (course.step.has_lifted_trap) memory_.set_lifted(course.step.origin, false);
  if (course.is_straggler) transfers_.straggler_arrived(id);
  if (course.motion.step || !course.motion.destinations.empty()) {
    stops_.push_back({id, WaveStopReason::Exited});
  }
  set_motion(course, Motion::run());
}

void Pilot::on_halt(WaveId id) {
  const HaltedWave wave(process_, memory_, id);
  if (wave.get<abi::WaveState>(abi::WaveInfo::State) != abi::WaveState::Stop) return;
  const auto causes = wave.get<Cause>(abi::WaveInfo::StopReason);
  Course& course = courses_[id];
  const State before = std::exchange(course.state, State::Halted);
  if (before == State::Halted || course.standing == Standing::Abandoned) return;
  idle_.insert(id);

  if (course.step.displacement) {
    process_.library().check(
        process_.api().displaced_stepping_complete(id, *course.step.displacement));
  }
  const bool is_programs_trap = has(causes, Cause::Breakpoint) && !back_up_to_trap(wave);
  Course::Step step = std::exchange(course.step, {});
  if (step.has_lifted_trap) memory_.set_lifted(step.origin, false);
  // A branch can lead to itself, but the library does those by itself and never cuts them short.
  course.is_new_here =
      before == State::Running || wave.pc() != step.origin || causes == Cause::SingleStep;

  std::optional<WaveStop> hit =
      has(causes, Cause::Watchpoint) ? watches_.explain_hit(wave) : std::nullopt;
  if (!hit && course.is_new_here) hit = std::move(step.watch_stop);

  course.exception = exception_of(wave, causes, watches_.is_precise());
  if (course.exception) {
    if (has(causes, Cause::AssertTrap) || has(causes, Cause::Trap)) back_up_to_own_trap(wave);
    return report(course, course.exception->stop);
  }
  if (!inventory_.is_programs(id)) {
    if (hit && transfers_.note(*hit)) course.is_straggler = true;
  } else if (is_programs_trap || has(causes, Cause::DebugTrap)) {
    report(course, {id, WaveStopReason::DebugTrap});
  } else if (hit) {
    report(course, std::move(*hit));
  } else if (causes != Cause::None && !is_barred(id, course)) {
    look_around(wave, course);
  }
}

/// False if the trap is part of the program.
bool Pilot::back_up_to_trap(const HaltedWave& wave) {
  const uint64_t address = wave.pc() - wave.architecture().breakpoint_pc_adjust();
  if (memory_.has_foreign_trap(address, wave.architecture())) return false;
  wave.write_register(amdgpu::kPc, bytes_of(address));
  return true;
}

void Pilot::look_around(const HaltedWave& wave, Course& course) {
  const bool is_new_here = std::exchange(course.is_new_here, false);
  if (course.is_straggler) {
    if (wave.next_instruction_kind() != abi::InstructionKind::Terminate) return;
    course.is_straggler = false;
    course.standing = Standing::Stopped;
    idle_.erase(wave.id());
    return transfers_.straggler_arrived(wave.id());
  }
  if (!is_new_here) return;
  const uint64_t pc = wave.pc();
  if (course.motion.ends_at(pc, wave.active_lanes())) {
    set_motion(course, Motion::run());
    report(course, {wave.id(), WaveStopReason::Arrived});
  } else if (breakpoints_.contains(pc) && is_wanted_at_breakpoint(wave, pc)) {
    report(course, {wave.id(), WaveStopReason::Breakpoint});
  }
}

bool Pilot::is_wanted_at_breakpoint(const HaltedWave& wave, uint64_t pc) {
  if (wave.active_lanes() == 0 || !inventory_.is_programs(wave.id())) return false;
  const auto site = filters_.find(pc);
  if (site == filters_.end()) return true;
  const Wave description = inventory_.find_wave(wave.id()).value();
  if (description.is_stray()) return true;
  SavedWave view(wave, description, inventory_.find_dispatch(description.dispatch).value());
  return std::ranges::any_of(site->second,
                             [&](const HitFilter& filter) { return filter.wants(view); });
}

void Pilot::report(Course& course, WaveStop stop) {
  course.standing = Standing::Stopped;
  idle_.erase(stop.wave);
  stops_.push_back(std::move(stop));
}

void Pilot::start_waves() {
  for (const WaveId id : std::vector(idle_.begin(), idle_.end())) {
    try {
      Course& course = courses_.at(id);
      if (is_barred(id, course)) continue;
      process_.keep_suspended();
      const HaltedWave wave(process_, memory_, id);
      look_around(wave, course);
      if (idle_.erase(id) != 0) start(wave, course);
    } catch (const Ended&) {
      on_end(id);
    }
  }
}

void Pilot::start(const HaltedWave& wave, Course& course) {
  const abi::Functions& api = process_.api();
  const WaveId id = wave.id();
  const uint64_t pc = wave.pc();
  const Bytes* const hidden = memory_.under_trap(pc);
  const bool is_watched = watches_.needs_steps_of(id);
  if (hidden == nullptr && !course.motion.step && !is_watched && !course.is_straggler) {
    process_.library().check(api.wave_resume(id, abi::ResumeMode::Normal, abi::Exception::None));
    course.state = State::Running;
    if (course.motion.destinations.empty()) courses_.erase(id);
    return;
  }

  // The library fails on a wave that it has stepped over this. It only frees registers a little
  // before s_endpgm would, so it can be left out.
  if (uint32_t word = 0; memory_.read(pc, writable_bytes_of(word)) != 0 && word == kReleaseVgprs) {
    wave.write_register(amdgpu::kPc, bytes_of(pc + sizeof word));
    course.is_new_here = true;
    idle_.insert(id);
    look_around(wave, course);
    if (idle_.erase(id) != 0) start(wave, course);
    return;
  }

  course.step = {.origin = pc,
                 .is_at_barrier = wave.is_in_barrier() ||
                                  wave.next_instruction_kind() == abi::InstructionKind::Barrier,
                 .watch_stop = is_watched ? watches_.foresee(wave) : std::nullopt};
  if (abi::DisplacedSteppingId displacement{}; hidden != nullptr) {
    const abi::Status status = api.displaced_stepping_start(id, hidden->data(), &displacement);
    if (status == abi::Status::ErrorIllegalInstruction) {
      // It is stepped in place. Any other wave that comes by meanwhile faults there too.
      memory_.set_lifted(pc, true);
      course.step.has_lifted_trap = true;
    } else {
      process_.library().check(status);
      course.step.displacement = displacement;
    }
  }
  process_.library().check(api.wave_resume(id, abi::ResumeMode::SingleStep, abi::Exception::None));
  course.state = State::Stepping;
}

}  // namespace wavestep::target::dbgapi
