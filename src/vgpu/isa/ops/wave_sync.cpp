// Global wave sync, from which a cooperative grid's barrier is built. These ignore EXEC, except to
// choose the lane that supplies a count.

#include "vgpu/isa/execution.h"
#include "vgpu/isa/ops/families.h"

namespace wavestep::vgpu {
namespace {

GlobalWaveSync::Id resource(const Execution& x, const Instruction& in) {
  constexpr unsigned kResources = 64;
  return {x.wave->gpu, ((x.wave->scalars[kM0] >> 16) + in.offset) % kResources};
}

uint32_t count(Execution& x, const Instruction& in) {
  return x.read(in, 0)[std::countr_zero(x.exec()) % kLanes];
}

/// A wave that is not admitted stays at the instruction, and keeps its ticket for the next try.
template <class TakeTicket>
void wait_in_line(Execution& x, const Instruction& in, TakeTicket take_ticket) {
  GlobalWaveSync::Ticket& ticket = x.wave->awaited_round;
  if (ticket == 0) ticket = take_ticket();
  if (!x.gate.wave_sync().admits(resource(x, in), ticket)) return x.stop(StopReason::Yield);
  ticket = 0;
}

void initialise(Execution& x, const Instruction& in) {
  x.gate.wave_sync().initialise(resource(x, in), count(x, in));
}

void barrier(Execution& x, const Instruction& in) {
  wait_in_line(x, in, [&] { return x.gate.wave_sync().arrive(resource(x, in), count(x, in)); });
}

void acquire(Execution& x, const Instruction& in) {
  wait_in_line(x, in, [&] { return x.gate.wave_sync().acquire(resource(x, in)); });
}

void release(Execution& x, const Instruction& in) {
  x.gate.wave_sync().release(resource(x, in), in.operation->sources[0] ? count(x, in) : 1);
}

void release_all(Execution& x, const Instruction& in) {
  x.gate.wave_sync().release_all(resource(x, in));
}

constexpr Operation kOperations[] = {
    {"init", initialise, kNone, {kB32}, GlobalShare},
    {"barrier", barrier, kNone, {kB32}, GlobalShare},
    {"sema_p", acquire, kNone, {}, GlobalShare},
    {"sema_v", release, kNone, {}, GlobalShare},
    {"sema_br", release, kNone, {kB32}, GlobalShare},
    {"sema_release_all", release_all, kNone, {}, GlobalShare},
};

}  // namespace

void add_wave_sync(Catalogue& catalogue) { catalogue.add("ds_gws_", kOperations, ""); }

}  // namespace wavestep::vgpu
