#include "target/virtual/virtual_recording.h"

#include <algorithm>

#include "support/error.h"
#include "target/virtual/breakpoint_filter.h"
#include "target/virtual/descriptions.h"
#include "target/virtual/watch_translation.h"
#include "target/virtual/wave_memory.h"
#include "vgpu/provenance/backtrack.h"
#include "vgpu/provenance/nan_watch.h"
#include "vgpu/record/past.h"
#include "vgpu/record/planting.h"

namespace wavestep::target {
namespace {

namespace record = vgpu::record;
using Access = vgpu::Device::Access;

record::Tick tick_of(Moment moment) { return static_cast<record::Tick>(moment); }

record::Heading heading_of(Heading heading) {
  return heading == Heading::Backward ? record::Heading::Backward : record::Heading::Forward;
}

PastTransfer describe(const record::PastCopy& copy, record::Tick tick) {
  const auto from = copy.from ? std::optional(copy.from->host_address) : std::nullopt;
  return {Moment{tick}, copy.to.host_address, from, copy.size};
}

std::optional<Encounter> describe(const std::optional<record::Sighting>& sighting) {
  if (!sighting) return std::nullopt;
  Encounter encounter{.moment = Moment{sighting->tick},
                      .agent = Encounter::Agent::Host,
                      .accesses = target::describe(sighting->hits)};
  if (sighting->wave) {
    encounter.agent = Encounter::Agent::Wave;
    encounter.wave = target::describe(*sighting->wave->workgroup, sighting->wave->index);
  } else if (const record::PastCopy* const copy = sighting->copy) {
    encounter.agent = copy->is_debuggers ? Encounter::Agent::Debugger : Encounter::Agent::Transfer;
    encounter.transfer = describe(*copy, sighting->tick);
  }
  return encounter;
}

}  // namespace

class VirtualRecording::OneWave final : public vgpu::provenance::WavePast {
 public:
  OneWave(VirtualRecording& recording, WaveId wave) : recording_(recording), wave_(wave) {}

  std::vector<vgpu::provenance::Executed> trail_before(uint64_t moment) override {
    std::vector<vgpu::provenance::Executed> trail;
    for (const Footprint& each : recording_.trail(wave_, Moment{moment}, Heading::Backward))
      trail.push_back({tick_of(each.moment), each.pc, each.active_lanes});
    return trail;
  }

  const vgpu::WaveState& state_at(uint64_t moment) override {
    const Access device = recording_.access();
    recording_.past_->go_to(moment);
    return recording_.past_->view().find_wave(static_cast<uint64_t>(wave_)).value().wave().state;
  }

  std::optional<vgpu::Instruction> decode_at(uint64_t moment, uint64_t pc) override {
    const Access device = recording_.access();
    // Code may have been replaced since the dispatch, but not during it.
    if (!std::exchange(has_visited_, true)) recording_.past_->go_to(moment);
    return recording_.past_->machine().code.decode_at(pc);
  }

 private:
  VirtualRecording& recording_;
  WaveId wave_;
  bool has_visited_ = false;
};

VirtualRecording::VirtualRecording(const Traps& traps) : traps_(traps) {}

VirtualRecording::~VirtualRecording() { stop(); }

void VirtualRecording::set_device(vgpu::Device* device) {
  stop();
  device_ = device;
  if (is_on_) start();
}

void VirtualRecording::set_recording(bool is_on) {
  if (std::exchange(is_on_, is_on) == is_on) return;
  is_on ? start() : stop();
}

void VirtualRecording::start() {
  if (device_ == nullptr) return;
  const Access device = device_->pause();
  begins_with_device_ = device->queues().empty();
  scribe_ = std::make_shared<record::Scribe>(device_->machine(), memory_limit_);
  past_ = std::make_unique<record::Past>(*scribe_);
  nan_watch_ = std::make_unique<vgpu::provenance::NanWatch>(past_->machine());
  nan_lookout_ = nan_watch_->make_turn_observer();
  are_breakpoints_planted_ = false;
  device->set_recorder(scribe_);
}

void VirtualRecording::stop() {
  if (!scribe_) return;
  device_->pause()->set_recorder(nullptr);
  filter_ = nullptr;
  nan_lookout_.reset();
  nan_watch_.reset();
  past_.reset();
  scribe_.reset();
}

Access VirtualRecording::access() {
  if (!scribe_) fail("Nothing has been recorded.");
  return device_->access();
}

void VirtualRecording::set_memory_limit(uint64_t bytes) {
  memory_limit_ = bytes;
  if (!scribe_ || is_in_past() || scribe_->memory_limit() == bytes) return;
  const Access device = access();
  scribe_->set_memory_limit(bytes);
  past_->history_changed();
}

bool VirtualRecording::is_in_past() const { return past_ && past_->is_shown(); }

std::optional<RecordingStatus> VirtualRecording::status() {
  if (!scribe_) return std::nullopt;
  const Access device = access();
  record::History& history = scribe_->history();
  const record::Tick last = past_->present(), first = history.oldest().begin;
  const uint64_t epochs = history.epoch_at(last).number - history.oldest().number;
  return RecordingStatus{.kept = {Moment{first}, Moment{last}},
                         .begins_with_program = begins_with_device_ && !history.has_forgotten(),
                         .has_forgotten = history.has_forgotten(),
                         .instructions = last - first - epochs,
                         .checkpoints = epochs + 1,
                         .memory = history.memory()};
}

Moment VirtualRecording::present() {
  const Access device = access();
  return Moment{past_->present()};
}

Moment VirtualRecording::now() {
  const Access device = access();
  return Moment{past_->now()};
}

void VirtualRecording::go_to(Moment moment) {
  const Access device = access();
  invariant(device.is_held(), "the GPU is held while its past is visited");
  past_->go_to(tick_of(moment));
}

record::Replay* VirtualRecording::past_device() { return is_in_past() ? &past_->view() : nullptr; }

void VirtualRecording::refuse_writes_in_past() const {
  if (is_in_past()) fail("The past cannot be changed.");
}

void VirtualRecording::before_edit(const vgpu::Workgroup& workgroup) {
  refuse_writes_in_past();
  if (scribe_) scribe_->before_edit(workgroup);
}

size_t VirtualRecording::write_global(uint64_t address, ByteView data) {
  refuse_writes_in_past();
  vgpu::Machine& machine = device_->machine();
  const bool is_recorded = scribe_ && machine.memory.translate(address);
  if (is_recorded) scribe_->before_edit(AddressRange{0, data.size()} + address);
  const size_t written = write_global_memory(machine, address, data);
  if (is_recorded) scribe_->after_copy();
  return written;
}

std::vector<PastDispatch> VirtualRecording::past_dispatches() {
  const Access device = access();
  record::History& history = scribe_->history();
  const record::Tick last = past_->present(), first = history.oldest().begin;
  std::vector<PastDispatch> list;
  for (const auto& [first_wave, dispatch] : history.dispatches()) {
    list.push_back(
        {target::describe(dispatch.shape),
         {Moment{std::max(dispatch.began, first)}, Moment{std::min(dispatch.ended, last)}}});
  }
  return list;
}

std::vector<PastTransfer> VirtualRecording::past_transfers() {
  const Access device = access();
  const auto& epochs = scribe_->history().epochs();
  std::vector<PastTransfer> list;
  std::for_each(std::next(epochs.begin()), epochs.end(), [&](const record::Epoch& epoch) {
    for (const record::PastCopy& copy : epoch.copies) {
      if (!copy.is_debuggers) list.push_back(describe(copy, epoch.begin - 1));
    }
  });
  return list;
}

std::vector<Footprint> VirtualRecording::trail(WaveId wave, Moment from, Heading heading) {
  const Access device = access();
  std::vector<Footprint> list;
  for (const auto& [tick, pc, exec, depth] :
       past_->trail(static_cast<uint64_t>(wave), tick_of(from), heading_of(heading))) {
    list.push_back({Moment{tick}, pc, exec, depth});
  }
  return list;
}

std::optional<Encounter> VirtualRecording::nearest_instruction(Moment from, Heading heading) {
  const Access device = access();
  return describe(past_->nearest_instruction(tick_of(from), heading_of(heading)));
}

std::vector<vgpu::Watch> VirtualRecording::place(std::span<const Watch> watches) {
  if (watches.empty()) return {};
  const std::vector<vgpu::Watch> asked = device_watches(watches, [&](uint64_t wave) {
    const record::PastDispatch* const dispatch = scribe_->history().dispatch_of(wave);
    return dispatch != nullptr ? &dispatch->shape : nullptr;
  });
  const std::vector<vgpu::Mapping> registered = device_->machine().memory.registered();
  std::vector<vgpu::Watch> placed = asked;
  for (const vgpu::Watch& watch : asked) {
    if (watch.space == AddressSpace::Global) add_registered_watches(placed, watch, registered);
  }
  return placed;
}

std::optional<Encounter> VirtualRecording::last_write(const Watch& place, Moment before,
                                                      const Progress& progress) {
  const bool is_complete = status().value_or(RecordingStatus()).begins_with_program;
  Watch writes = place;
  writes.reads = false;
  writes.writes = true;
  for (record::Tick from = tick_of(before); true; progress(Moment{from})) {
    const Access device = access();
    const record::Quarry quarry{.watches = this->place({&writes, 1})};
    const auto span = past_->span_to_search(from, record::Heading::Backward, quarry);
    if (!span) break;
    if (const auto sighting = past_->last_sighting(*span, quarry)) return describe(sighting);
    from = span->begin;
  }
  if (!is_complete || place.address.space != AddressSpace::Global) return std::nullopt;

  // New memory is all zeros, and only the host writes unseen.
  const Access device = access();
  const auto tick = past_->first_seen_written(AddressRange{0, place.size} + place.address.offset,
                                              tick_of(before));
  if (!tick) return std::nullopt;
  return Encounter{.moment = Moment{*tick},
                   .agent = Encounter::Agent::Host,
                   .accesses = {{.watch = place.id, .writes = true}}};
}

std::vector<findings::ValueStep> VirtualRecording::backtrack(
    WaveId wave, const findings::ValueQuestion& question) {
  OneWave past(*this, wave);
  return vgpu::provenance::backtrack(past, question);
}

std::optional<findings::ValueStep> VirtualRecording::last_access(WaveId wave, uint64_t pc,
                                                                 Address byte,
                                                                 const Progress& progress) {
  OneWave past(*this, wave);
  return vgpu::provenance::last_access(past, pc, byte, tick_of(present()),
                                       [&](uint64_t moment) { progress(Moment{moment}); });
}

record::Quarry VirtualRecording::quarry(std::optional<WaveId> only) {
  if (!std::exchange(are_breakpoints_planted_, true)) {
    record::plant(past_->machine().code, traps_.breakpoints);
    filter_ = make_breakpoint_filter(past_->machine(), traps_.filters);
  }
  return {.has_breakpoints = !traps_.breakpoints.empty(),
          .passes_breakpoint = filter_ ? std::ref(filter_) : vgpu::BreakpointFilter(),
          .watches = place(traps_.watches),
          .only_wave = only ? std::optional(static_cast<uint64_t>(*only)) : std::nullopt,
          .lookout = traps_.catches_nans ? nan_lookout_.get() : nullptr};
}

std::optional<Period> VirtualRecording::period_to_search(Moment from, Heading heading,
                                                         std::optional<WaveId> only) {
  const Access device = access();
  const auto span = past_->span_to_search(tick_of(from), heading_of(heading), quarry(only));
  return span ? std::optional(Period{Moment{span->begin}, Moment{span->end}}) : std::nullopt;
}

std::optional<Encounter> VirtualRecording::go_to_encounter(Moment until,
                                                           std::optional<WaveId> only) {
  const Access device = access();
  std::optional<Encounter> encounter =
      describe(past_->go_to_sighting(tick_of(until), quarry(only)));
  if (encounter) encounter->nan = nan_watch_->take(static_cast<uint64_t>(encounter->wave.id));
  return encounter;
}

}  // namespace wavestep::target
