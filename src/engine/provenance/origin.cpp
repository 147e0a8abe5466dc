#include "engine/provenance/origin.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "engine/launches/origins.h"
#include "engine/provenance/excursion.h"
#include "engine/provenance/memory_story.h"
#include "engine/provenance/users_place.h"
#include "support/format.h"
#include "support/scope_exit.h"

namespace wavestep::engine {
namespace {

using findings::Bits;
using findings::ValueStep;
using target::Encounter;
using target::Moment;
using target::PastDispatch;
using Kind = ValueStep::Kind;

/// The most that a kernel's arguments can take.
constexpr uint64_t kArgumentRoom = 4096;

/// Each `follow` tells of one hop, moves on to where the value was before it, and gives whether
/// there is any such place.
class Search {
 public:
  Search(Process& process, target::Recording& recording, findings::ValueQuestion question,
         const std::function<void(const Hop&)>& found);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  void run(const std::optional<target::Wave>& owner);

 private:
  bool follow_memory();
  bool follow_host_memory();
  bool follow_wave(const target::Wave& wave, std::span<const ValueStep> steps,
                   bool is_in_register = false);
  bool follow_update(const Encounter& update, const ValueStep& step);
  bool follow_other_writer(const std::optional<Encounter>& write);
  bool follow_movement(const wire::Movement& movement, std::optional<Moment> moment);
  bool end_in_wave(const target::Wave& wave, const ValueStep& step);
  bool end_unwritten();
  bool end(std::string text) {
    found_({.text = text, .kind = std::move(text)});
    return false;
  }

  void tell(const target::Wave& wave, const ValueStep& step, const std::string& what,
            const std::string& details);
  std::string work_item(const target::Wave& wave, unsigned lane);

  std::vector<ValueStep> backtrack(const target::Wave& wave, Moment before);
  std::optional<Encounter> last_write(const Bits& bits, Moment before);
  Moment moment_of(const wire::Movement& copy, const Bits& source);
  Moment first_moment(const Encounter& update, const std::function<bool(Moment)>& has_result);
  std::optional<Bytes> read(const Bits& bits, Moment moment);
  /// As `ValueQuestion::contents`.
  std::optional<uint32_t> contents_at(Moment moment);
  bool is_hosts_own(uint64_t address, Moment moment);

  const PastDispatch& dispatch_of(const target::Wave& wave) {
    return dispatches_.at(wave.dispatch);
  }
  std::optional<wire::Call> call_of(const target::Wave& wave) {
    return process_.origins().of(dispatch_of(wave).dispatch).call;
  }
  const HipLog& log() { return process_.origins().log(); }
  Bits& bits() { return question_.bits; }
  uint64_t address() { return question_.bits.address.offset; }

  Process& process_;
  target::Recording& recording_;
  findings::ValueQuestion question_;
  const std::function<void(const Hop&)>& found_;
  const MemoryStory story_;
  std::map<target::DispatchId, PastDispatch> dispatches_;

  // The bits held the value at this moment, and then this wave or copy read them.
  Moment moment_;
  MemoryStory::Time time_;
  std::optional<target::Wave> reader_;
  std::optional<Bytes> contents_;  ///< Of their bytes, while the host's own memory has them.
};

Search::Search(Process& process, target::Recording& recording, findings::ValueQuestion question,
               const std::function<void(const Hop&)>& found)
    : process_(process),
      recording_(recording),
      question_(std::move(question)),
      found_(found),
      story_(process.origins().log()),
      moment_(recording.now()) {
  for (const PastDispatch& each : recording.past_dispatches())
    dispatches_.emplace(each.dispatch.id, each);
  question_.share_routine = [&program = process.program()](const auto& one, const auto& other) {
    return UsersPlace(program, one).shares_routine_with(UsersPlace(program, other));
  };
}

void Search::run(const std::optional<target::Wave>& owner) {
  reader_ = owner;
  if (owner) {
    if (const auto call = call_of(*owner)) time_.call = call->number;
  }
  bool goes_on = true;
  if (bits().held || bits().address.space == AddressSpace::PrivateLane) {
    goes_on = follow_wave(*owner, backtrack(owner.value(), moment_), bits().held.has_value());
  } else if (bits().address.space == AddressSpace::Global && is_hosts_own(address(), moment_)) {
    contents_.emplace(bits().bytes());
    process_.read_global(address(), *contents_);
    time_ = {};
  }
  while (goes_on) goes_on = contents_ ? follow_host_memory() : follow_memory();
}

bool Search::follow_memory() {
  question_.progress(static_cast<uint64_t>(moment_));
  const bool is_global = bits().address.space == AddressSpace::Global;
  std::optional<Encounter> write = last_write(bits(), moment_);
  if (!is_global && !write) return end_unwritten();
  if (write && write->agent == Encounter::Agent::Debugger) return end("set from the debugger");
  if (!write || write->agent != Encounter::Agent::Wave) return follow_other_writer(write);

  const uint64_t host_address = process_.gpu().host_address_of(address());
  if (is_global && dispatch_of(write->wave).dispatch.belongs_to_runtime) {
    if (const wire::Movement* movement = story_.last_movement_to(host_address, time_))
      return follow_movement(*movement, dispatch_of(write->wave).period.begin);
  }
  const std::optional<Region> region =
      is_global ? story_.region_at(host_address, time_) : std::nullopt;
  const std::optional<wire::Call> call = call_of(write->wave);
  // The write was to an earlier allocation at the same address.
  if (region && call && call->number < region->allocation.call) return follow_other_writer({});

  if (dispatch_of(write->wave).dispatch.belongs_to_runtime && region && !region->variable.empty())
    return end_unwritten();  // The loader has put it there.

  const std::vector<ValueStep> steps = backtrack(write->wave, next(write->moment));
  if (steps.empty() || steps.front().kind != Kind::Updated) return follow_wave(write->wave, steps);
  return follow_update(*write, steps.front());
}

bool Search::follow_update(const Encounter& update, const ValueStep& step) {
  reader_ = update.wave;
  const ScopeExit forget([&] { question_.contents.reset(); });
  question_.contents = contents_at(next(update.moment));
  // All of the atomic's word counts, not only the bits that are followed.
  const Bits word{.address = {address() / step.size * step.size, bits().address.space},
                  .width = 8 * step.size};
  const std::optional<Bytes> result = read(word, next(update.moment));
  const auto has_result = [&](Moment moment) {
    return question_.is_special ? contents_at(moment) == question_.contents
                                : read(word, moment) == result;
  };
  if (!question_.contents || !has_result(update.moment)) {
    return follow_wave(update.wave, backtrack(update.wave, next(update.moment)));
  }
  // It has changed nothing, and there may be millions like it.
  moment_ =
      question_.is_special || step.is_extremum ? first_moment(update, has_result) : update.moment;
  return true;
}

bool Search::follow_other_writer(const std::optional<Encounter>& write) {
  const uint64_t host_address = process_.gpu().host_address_of(address());
  const std::optional<Region> region = story_.region_at(host_address, time_);
  if (!region && reader_ &&
      address() - dispatch_of(*reader_).dispatch.arguments_address < kArgumentRoom) {
    const std::optional<wire::Call> launch = call_of(*reader_);
    return end("passed as an argument" +
               (launch ? " by " + describe_site(log(), launch->site) : ""));
  }
  if (!write && !recording_.status().value().begins_with_program) return end_unwritten();

  const wire::Movement* movement = story_.last_movement_to(host_address, time_);
  const bool is_transfer = write && write->agent == Encounter::Agent::Transfer;
  const std::optional<Moment> moment = write ? std::optional(write->moment) : std::nullopt;
  // The runtime makes some copies with the CPU, which look like any other store of the host's.
  if (movement != nullptr && write && !is_transfer && region &&
      !region->allocation.is_device_only && region->variable.empty()) {
    Bits source = bits();
    source.address.offset = source_of(*movement, host_address).value_or(0);
    std::optional<Bytes> copied = read(source, write->moment);
    if (!copied) process_.read_global(source.address.offset, copied.emplace(source.bytes()));
    if (copied != read(bits(), next(write->moment))) movement = nullptr;
  }
  if (movement != nullptr) return follow_movement(*movement, moment);
  if (!write || (region && !region->variable.empty() && !is_transfer)) return end_unwritten();
  if (!is_transfer) return end("stored by the host");

  const target::PastTransfer& transfer = write->transfer;
  const std::string text = transfer.from ? "copied by the runtime" : "filled by the runtime";
  found_({text, text, moment});
  if (!transfer.from) return false;
  bits().address.offset = *transfer.from + (host_address - transfer.to);
  moment_ = write->moment;
  reader_.reset();
  return true;
}

bool Search::follow_host_memory() {
  const wire::Movement* movement = story_.last_movement_to(address(), time_);
  const bool is_first = time_.movement == MemoryStory::Time().movement;
  const auto end_in_host = [&] {
    return is_first && end("stored by the host, which is not recorded");
  };
  if (movement == nullptr) return end_in_host();
  const std::optional<uint64_t> from = source_of(*movement, address());
  if (!from || is_hosts_own(*from, moment_)) {
    return is_first &&
           end(strfmt("stored by the host, or by {}", describe_site(log(), movement->site)));
  }

  Bits source = bits();
  source.address.offset = *from;
  const Moment moment = moment_of(*movement, source);
  const std::optional<Bytes> copied = read(source, moment);
  if (copied == contents_) return follow_movement(*movement, moment);
  if (recording_.status().value().begins_with_program || last_write(source, moment))
    return end_in_host();
  return is_first && end("stored by the host, or copied there before the recorded history");
}

bool Search::follow_movement(const wire::Movement& movement, std::optional<Moment> moment) {
  const uint64_t destination = process_.gpu().host_address_of(address());
  const std::optional<uint64_t> from = source_of(movement, destination);
  const Moment when = moment.value_or(moment_);
  const auto is_on_gpu = [&](uint64_t address) {
    const std::optional<Region> region = story_.region_at(address, time_);
    return region ? region->allocation.is_device_only || !region->variable.empty()
                  : !is_hosts_own(address, when);
  };
  const bool is_to_gpu = is_on_gpu(destination), is_from_gpu = from && is_on_gpu(*from);
  const char* const verb = movement.is_fill           ? "filled"
                           : is_to_gpu == is_from_gpu ? "copied"
                           : is_to_gpu                ? "copied to the GPU"
                                                      : "copied from the GPU";
  const std::string text = strfmt("{} by {}", verb, describe_site(log(), movement.site));
  found_({text, text, moment});
  if (!from) return false;

  const std::optional<Bytes> copied = contents_ ? contents_ : read(bits(), moment_);
  bits().address.offset = *from;
  moment_ = when;
  time_ = {movement.call, movement.number};
  reader_.reset();
  contents_ = is_hosts_own(*from, when) ? copied : std::nullopt;
  // The log does not have the shape of every copy.
  return contents_ || read(bits(), when).value_or(copied.value_or(Bytes())) == copied;
}

std::vector<ValueStep> Search::backtrack(const target::Wave& wave, Moment before) {
  question_.before = static_cast<uint64_t>(before);
  return recording_.backtrack(wave.id, question_);
}

bool Search::follow_wave(const target::Wave& wave, std::span<const ValueStep> steps,
                         bool is_in_register) {
  if (steps.empty()) return end_unwritten();
  for (const ValueStep& step : steps) {
    const bool is_told = step.kind == Kind::Stored || step.kind == Kind::Updated ||
                         (step.kind == Kind::Loaded && is_in_register);
    if (!is_told) continue;
    const char* const verb = step.kind == Kind::Stored    ? "stored"
                             : step.kind == Kind::Updated ? "updated atomically"
                                                          : "loaded";
    if (dispatch_of(wave).dispatch.belongs_to_runtime) {
      found_({"copied by the runtime", "copied by the runtime", Moment{step.moment}});
      continue;
    }
    const UsersPlace place(process_.program(), step.place);
    const std::string name = place.function().empty() ? "a kernel" : place.function();
    tell(wave, step, strfmt("{} by {} at {}", verb, name, place.position()),
         work_item(wave, step.lane));
  }

  const ValueStep& first = steps.back();
  if (first.kind != Kind::Loaded) {
    // An atomic operation's own arithmetic is no further hop.
    const bool is_own = steps.front().kind == Kind::Updated && steps.front().moment == first.moment;
    return (question_.is_special || !is_own) && end_in_wave(wave, first);
  }
  bits() = first.from;
  moment_ = Moment{first.moment};
  reader_ = wave;
  if (const auto call = call_of(wave)) time_ = {call->number};
  return true;
}

bool Search::end_in_wave(const target::Wave& wave, const ValueStep& step) {
  if (step.kind == Kind::Inherited) {
    if (step.place.pc != dispatch_of(wave).dispatch.entry_address)
      return end("there before the recorded history begins");
    return end(step.from.held ? "given to the wave as it began, as a position in the grid is"
                              : "never written: it is what was left in private memory");
  }
  const UsersPlace place(process_.program(), step.place);
  std::string details = place.routine().empty() ? "" : ", in " + place.routine();
  // The last step of a routine means nothing to its caller, unless it went wrong.
  if (!step.arithmetic.empty() && (question_.is_special || details.empty()))
    details += ", from " + step.arithmetic;
  if (step.kind == Kind::Constant && !question_.is_special) return end("a constant in the code");
  if (step.kind == Kind::Constant && details.empty()) details = ", as a constant in the code";
  tell(wave, step,
       strfmt("{} at {}", question_.is_special ? "first made" : "computed", place.position()),
       details);
  return false;
}

bool Search::end_unwritten() {
  const target::RecordingStatus status = recording_.status().value();
  const bool is_global = bits().address.space == AddressSpace::Global && !bits().held;
  if (!is_global && reader_ && dispatch_of(*reader_).period.begin > status.kept.begin) {
    return end("never written: it is what was left in shared memory");
  }
  if (!status.begins_with_program) return end("there before the recorded history begins");
  const std::optional<Region> region =
      is_global ? story_.region_at(process_.gpu().host_address_of(address()), time_) : std::nullopt;
  if (!region) return end("never written");
  if (!region->variable.empty()) return end(strfmt("the initial value of `{}'", region->variable));
  // A store of the host's is known only by the change that it makes.
  return end(strfmt("never written{} since {}",
                    region->allocation.is_device_only ? "" : " with another value",
                    describe_site(log(), region->allocation.site)));
}

void Search::tell(const target::Wave& wave, const ValueStep& step, const std::string& what,
                  const std::string& details) {
  found_({what + details, what, Moment{step.moment}, wave, step.lane});
}

std::string Search::work_item(const target::Wave& wave, unsigned lane) {
  const target::Dispatch& dispatch = dispatch_of(wave).dispatch;
  const std::optional<std::string> node =
      describe_graph_node(log(), process_.origins().of(dispatch));
  return strfmt(", block {} thread {}{}", describe_triple(wave.workgroup),
                describe_triple(WaveGeometry(wave, dispatch).position_of(lane)),
                node ? ". " + *node : "");
}

std::optional<Encounter> Search::last_write(const Bits& bits, Moment before) {
  return recording_.last_write(
      {.address = bits.address,
       .size = bits.bytes(),
       .wave = reader_ ? reader_->id : target::WaveId()},
      before, [&](Moment reached) { question_.progress(static_cast<uint64_t>(reached)); });
}

// The CPU may have made the copy, which leaves no trace. So this goes back past what later calls
// have written to its source.
Moment Search::moment_of(const wire::Movement& copy, const Bits& source) {
  size_t later_movements = story_.count_later_movements_to(source.address.offset, copy);
  for (Moment moment = moment_;;) {
    const std::optional<Encounter> write = last_write(source, moment);
    if (!write) return moment;
    const bool is_waves = write->agent == Encounter::Agent::Wave;
    if (is_waves && !dispatch_of(write->wave).dispatch.belongs_to_runtime) {
      const std::optional<wire::Call> call = call_of(write->wave);
      if (!call || call->number <= copy.call) return moment;
    } else if (later_movements != 0) {
      --later_movements;
    } else if (is_waves || write->agent == Encounter::Agent::Transfer ||
               read(source, moment) == contents_) {
      return moment;
    }
    moment = is_waves ? dispatch_of(write->wave).period.begin : write->moment;
  }
}

// Within one dispatch, a NaN, an infinity or an extreme value is taken not to come twice.
Moment Search::first_moment(const Encounter& update,
                            const std::function<bool(Moment)>& has_result) {
  const Moment begin =
      std::max(dispatch_of(update.wave).period.begin, recording_.status().value().kept.begin);
  if (has_result(begin)) return begin;
  auto without = static_cast<uint64_t>(begin), with = static_cast<uint64_t>(update.moment);
  while (with - without > 1) {
    const uint64_t middle = std::midpoint(without, with);
    (has_result(Moment{middle}) ? with : without) = middle;
  }
  return Moment{with};
}

std::optional<Bytes> Search::read(const Bits& bits, Moment moment) {
  recording_.go_to(moment);
  target::Gpu& gpu = process_.gpu();
  Bytes bytes(bits.bytes());
  const bool is_global = bits.address.space == AddressSpace::Global;
  if (!is_global && !gpu.find_wave(reader_.value().id)) return std::nullopt;
  const size_t count = is_global ? gpu.read_global(bits.address.offset, bytes)
                                 : gpu.read_memory(reader_->id, 0, bits.address, bytes);
  return count == bytes.size() ? std::optional(bytes) : std::nullopt;
}

std::optional<uint32_t> Search::contents_at(Moment moment) {
  const std::optional<Bytes> bytes = read(bits(), moment);
  if (!bytes) return std::nullopt;
  const uint64_t all = first_lanes(bits().width),
                 field = to_unsigned(*bytes) >> bits().position & all;
  if (!question_.is_special) return field;
  if (field != all) return std::nullopt;
  return to_unsigned(*bytes) >> (std::max(bits().position, 1U) - 1) & 1;
}

bool Search::is_hosts_own(uint64_t address, Moment moment) {
  return !story_.region_at(address, time_) && !read({.address = {address}, .width = 8}, moment);
}

}  // namespace

void find_origin(Process& process, target::Recording& recording, findings::ValueQuestion question,
                 const std::optional<target::Wave>& owner,
                 const std::function<void(const Hop&)>& found) {
  make_excursion(process, recording,
                 [&] { Search(process, recording, std::move(question), found).run(owner); });
}

}  // namespace wavestep::engine
