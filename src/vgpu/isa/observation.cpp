#include "vgpu/isa/observation.h"

#include <algorithm>
#include <tuple>

#include "vgpu/isa/mode.h"
#include "vgpu/isa/operands.h"
#include "vgpu/isa/ops/buffer.h"

namespace wavestep::vgpu {
namespace {

bool is_refused(const Instruction& in) {
  return in.operation == nullptr || in.handler == stop_as_illegal ||
         in.handler == stop_as_unimplemented;
}

bool moves_data(const Instruction& in) { return in.operation->movement.size != 0; }

bool is_fence(const Instruction& in) {
  const std::string_view name = in.operation->name;
  return in.operation->has(GlobalShare) || name.starts_with("buffer_wb") ||
         name.find("_inv") != name.npos || name.starts_with("s_dcache_wb");
}

bool reads_clock(const Instruction& in) {
  constexpr uint32_t kCycleCounter = 29;
  const std::string_view name = in.operation->name;
  return name.starts_with("s_mem") || name.starts_with("s_sendmsg_rtn") ||
         (name == "s_getreg_b32" && (in.sources[0].value & 63) == kCycleCounter);
}

bool may_return(const Instruction& in) { return in.operation->name == "s_setpc_b64"; }

/// Whether its addresses can be worked out ahead of it. Those of the rest, which are rare, are
/// taken from the port.
bool has_plain_addresses(const Instruction& in) {
  return in.operation->movement.route != Route::None && !in.to_lds && !in.has_index;
}

bool needs_tap(const WaveState& wave, const Instruction& in) {
  return !has_plain_addresses(in) || (in.operation->movement.route == Route::Buffer &&
                                      !BufferDescriptor(wave, in.scalar).is_private());
}

}  // namespace

bool Access::is_solid() const {
  const unsigned count = std::popcount(addresses.lanes), first = std::countr_zero(addresses.lanes);
  if (addresses.pattern == Pattern::Uniform) return true;
  if (addresses.pattern == Pattern::Far || addresses.lanes >> first != first_lanes(count)) {
    return false;
  }
  if (addresses.pattern == Pattern::Consecutive) return size >= 4;
  if (extent().size() != uint64_t{count} * size) return false;
  uint32_t differences = 0;
  for (unsigned i = 0; i < count; ++i) differences |= addresses.low[first + i] ^ i * size;
  return differences == 0;
}

Transfer Access::transfer() const {
  const Source& source = instruction.sources[2];
  const unsigned first_row = source.file == File::Accumulator ? wave.vgpr_count : 0;
  return {direction,
          size,
          instruction.operation->movement.atomic,
          nullptr,
          data,
          holds_rows(source.file) ? &wave.rows[first_row + source.value] : data + size / 4};
}

void Observation::attach() {
  static const RegisterSet kAll = ~RegisterSet();
  followers_.clear();
  for (InstructionObserver* observer : observers_) {
    if (const RegisterSet* registers = observer->followed_registers())
      followers_.emplace_back(observer, registers);
  }
  followed_ = nullptr;
  if (!followers_.empty()) std::tie(follower_, followed_) = followers_.front();
  if (followers_.size() > 1) followed_ = &kAll;
}

bool Observation::needs_own_step(const Instruction& in) {
  return !is_refused(in) && (in.repeated || (moves_data(in) && !has_plain_addresses(in)));
}

Step* Observation::run_observed(Execution& x, Step* step) {
  x.observation->execute(*step->instruction);
  return step;
}

std::optional<Step> Observation::step_before(const Instruction& in,
                                             std::deque<AnnotatedInstruction>& storage) const {
  if (is_refused(in) || lacks_registers(*x_.wave, in)) return std::nullopt;
  if (is_fence(in) || reads_clock(in) || may_return(in)) {
    return Step{.run =
                    [](Execution& x, Step* step) {
                      if (x.observation->show_control(*step->instruction) != Verdict::Stop)
                        return next(x, step);
                      x.stop(StopReason::Finding);
                      return step;
                    },
                .instruction = &in};
  }
  if (x_.scrutiny == Scrutiny::Accesses) {
    if (!moves_data(in)) return std::nullopt;
    return Step{.run = show_step<true, false>, .instruction = &in};
  }
  const RegisterSet registers = registers_of(in, *x_.wave);
  if (registers.none()) return std::nullopt;
  return Step{.run = moves_data(in) ? show_step<true, true> : show_step<false, true>,
              .instruction = &storage.emplace_back(in, registers)};
}

template <bool Accesses, bool Values>
Step* Observation::show_step(Execution& x, Step* step) {
  Observation& self = *x.observation;
  const Instruction& in = *step->instruction;
  if (Accesses && needs_tap(*x.wave, in)) [[unlikely]]
    return run_observed(x, step);
  Verdict verdict = Verdict::GoOn;
  if constexpr (Values) {
    if ((static_cast<const AnnotatedInstruction&>(in).registers & *self.followed_).any())
      verdict = self.show_values(in);
  }
  if constexpr (Accesses) verdict = std::max(verdict, self.show_accesses(in));
  if (verdict == Verdict::GoOn) [[likely]]
    return next(x, step);
  self.carry_out(in, verdict);
  return step;
}

void Observation::execute(const Instruction& in) {
  if (is_refused(in) || lacks_registers(*x_.wave, in)) return execute_carefully(x_, in);
  if (!moves_data(in)) return carry_out(in, show_control(in));

  const Verdict verdict = show_values(in);
  if (!needs_tap(*x_.wave, in)) return carry_out(in, std::max(verdict, show_accesses(in)));
  tapped_ = &in;
  tapped_verdict_ = verdict;
  x_.memory.set_tap(this);
  execute_carefully(x_, in);
  x_.memory.set_tap(nullptr);
  if (tapped_verdict_ == Verdict::Follow && x_.flow != Flow::Stop) follower_->after_instruction();
}

void Observation::carry_out(const Instruction& in, Verdict verdict) {
  if (verdict == Verdict::Stop) return x_.stop(StopReason::Finding);
  if (verdict != Verdict::Spare) {
    execute_carefully(x_, in);
  } else {
    const LaneMask exec = x_.exec(), spared = follower_->take_spared_lanes();
    x_.wave->set_exec(exec & ~spared);
    if (in.operation->movement.route != Route::Scalar) execute_carefully(x_, in);
    x_.wave->set_exec(exec);
    if (x_.flow != Flow::Stop) {
      spared_ = spared;
      x_.pause(StopReason::BudgetSpent);
    }
  }
  if (verdict != Verdict::GoOn && x_.flow != Flow::Stop) follower_->after_instruction();
}

Verdict Observation::show_values(const Instruction& in) {
  Verdict verdict = Verdict::GoOn;
  if (followed_ == nullptr || followed_->none()) return verdict;
  each_part(in, *x_.wave, [&](const Instruction& part) {
    for (const auto& [follower, registers] : followers_) {
      if (registers->any()) verdict = std::max(verdict, follower->before_instruction(x_, part));
    }
  });
  return verdict;
}

Verdict Observation::show_control(const Instruction& in) {
  const WaveState& wave = *x_.wave;
  const bool returns = may_return(in) && !wave.calls.empty() && wave.unrecorded_calls == 0 &&
                       wave.calls.back().return_address == x_.scalar_pair(in.sources[0]);
  for (InstructionObserver* observer : observers_) {
    if (returns) {
      observer->before_return(wave);
    } else if (is_fence(in)) {
      observer->before_fence(in);
    } else if (reads_clock(in)) {
      observer->before_clock();
    }
  }
  return show_values(in);
}

Verdict Observation::show_accesses(const Instruction& in) {
  const WaveState& wave = *x_.wave;
  const Route route = in.operation->movement.route;
  if (route == Route::Scalar) return show_scalar(in);
  Addresses addresses(wave.exec(), 0);
  if (addresses.lanes == 0) return Verdict::GoOn;
  if (holds_rows(in.sources[0].file)) {
    const Row* rows = x_.rows(in.sources[0]);
    const bool is_wide = (route == Route::Flat || route == Route::Global) && !in.has_base;
    x_.moves.survey(rows[0], is_wide ? &rows[1] : nullptr, addresses.lanes, addresses);
  }
  if (route == Route::LocalPair) return show_pair(in, addresses);
  addresses.origin += in.offset;
  switch (route) {
    case Route::Local: return show_vector(in, Space::Local, addresses);
    case Route::Flat: return show_flat(in, addresses);
    case Route::Scratch:
      if (in.has_base) addresses.origin += wave.scalars[in.scalar];
      return show_private(in, addresses, wave.pair(kFlatScratch));
    case Route::Buffer:
      return show_private(in, addresses,
                          BufferDescriptor(wave, in.scalar).base() + x_.scalar(in.sources[2]));
    default:
      if (in.has_base) addresses.origin += wave.pair(in.scalar);
      return show_vector(in, Space::Global, addresses);
  }
}

Verdict Observation::show_scalar(const Instruction& in) {
  const WaveState& wave = *x_.wave;
  const uint64_t address = wave.pair(in.scalar) + in.offset + x_.scalar(in.sources[2]);
  const Addresses addresses(std::max(wave.exec(), lane_bit(0)), address & ~uint64_t{3});
  return show({in, wave, Space::Global, Direction::Load, in.operation->movement.size, addresses,
               true, in.destination, nullptr, x_.memory});
}

Verdict Observation::show_flat(const Instruction& in, Addresses& addresses) {
  const auto show_in = [&](Space space, Addresses& part) {
    if (space == Space::Global) return show_vector(in, space, part);
    part.origin -= space == Space::Local ? kLocalAperture.begin : kPrivateAperture.begin;
    return space == Space::Local ? show_vector(in, space, part)
                                 : show_private(in, part, x_.wave->pair(kFlatScratch));
  };
  const Space common = common_space(Space::Flat, addresses);
  if (common != Space::Flat) return show_in(common, addresses);

  Verdict verdict = Verdict::GoOn;
  for (const Space space : {Space::Global, Space::Local, Space::Private}) {
    LaneMask lanes = 0;
    for_each_lane(addresses.lanes, [&](unsigned lane) {
      if (space_of(addresses.origin + addresses.distance(lane)) == space) lanes |= lane_bit(lane);
    });
    if (lanes == 0) continue;
    const Row* rows = x_.rows(in.sources[0]);
    Addresses part;
    x_.moves.survey(rows[0], &rows[1], lanes, part);
    part.origin += in.offset;
    verdict = std::max(verdict, show_in(space, part));
  }
  return verdict;
}

Verdict Observation::show_private(const Instruction& in, Addresses& addresses, uint64_t base) {
  const WaveState& wave = *x_.wave;
  addresses.origin += (base - wave.private_memory.begin) >> std::countr_zero(wave.lane_count);
  return show_vector(in, Space::Private, addresses);
}

Verdict Observation::show_pair(const Instruction& in, Addresses& addresses) {
  const uint64_t origin = addresses.origin;
  const uint64_t unit = uint64_t{in.operation->movement.size} * in.operation->variant;
  Verdict verdict = Verdict::GoOn;
  for (unsigned element = 0; element < 2; ++element) {
    addresses.origin = origin + unit * (in.offset >> 8 * element & 0xff);
    verdict = std::max(verdict, show_vector(in, Space::Local, addresses, element));
  }
  return verdict;
}

Verdict Observation::show_vector(const Instruction& in, Space space, const Addresses& addresses,
                                 unsigned element) {
  const Movement& movement = in.operation->movement;
  const Source& data = in.sources[1 + element];
  Destination registers = in.destination;
  registers.index += element * movement.size / 4;
  if (movement.direction == Direction::Store)
    registers = {data.file, static_cast<uint8_t>(data.value)};
  return show({in, *x_.wave, space, movement.direction, movement.size, addresses, false, registers,
               movement.direction == Direction::Load ? nullptr : x_.rows(data), x_.memory});
}

Verdict Observation::show(const Access& access) {
  Verdict verdict = Verdict::GoOn;
  for (InstructionObserver* observer : observers_)
    verdict = std::max(verdict, observer->before_access(access));
  return verdict;
}

bool Observation::allows(Space space, const Addresses& addresses, const Transfer& transfer) {
  const Instruction& in = *tapped_;
  const Movement& movement = in.operation->movement;
  Destination registers;
  if (movement.route == Route::Buffer && !in.to_lds) {
    const Source& data = in.sources[1];
    registers = movement.direction != Direction::Store
                    ? in.destination
                    : Destination{data.file, static_cast<uint8_t>(data.value)};
  }
  // Only loads to LDS come here with flat or private addresses, and only their stores are shown.
  if (space == Space::Global || space == Space::Local) {
    tapped_verdict_ =
        std::max(tapped_verdict_,
                 show({in, *x_.wave, space, transfer.direction, transfer.size, addresses,
                       in.operation->name.starts_with("s_"), registers, transfer.data, x_.memory}));
  }
  return tapped_verdict_ != Verdict::Stop;
}

}  // namespace wavestep::vgpu
