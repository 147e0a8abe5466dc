#include "vgpu/check/order/order_check.h"

#include "vgpu/check/order/barrier_check.h"
#include "vgpu/check/order/hang_watch.h"
#include "vgpu/check/order/race_detector.h"
#include "wire/memory_note.h"

namespace wavestep::vgpu {
namespace {

using findings::Kind;

struct WorkgroupState {
  WorkgroupOrder order;
  WorkgroupSpins spins;
  /// After one mismatch its waves are out of step, and each later barrier would be another.
  bool checks_barriers = false;
};

class OrderTurns final : public TurnObserver, public InstructionObserver {
 public:
  OrderTurns(DeviceOrder& device, BarrierCheck& barriers, Hangs& hangs)
      : kinds_(device.client.kinds()),
        barriers_(barriers),
        hangs_(hangs),
        detector_(device),
        watch_(device, hangs, detector_) {}

 private:
  void add_instruction_observers(std::vector<InstructionObserver*>& observers) override {
    // A hang's report names the last writer, which only the race detector knows.
    if (kinds_.has(Kind::Race) || finds_hangs_) observers.push_back(this);
  }

  void workgroup_began(Workgroup& workgroup) override {
    auto& state = workgroup.attachments.get<WorkgroupState>();
    RaceDetector::begin(workgroup, state.order);
    watch_.begin(workgroup, state.spins);
    state.checks_barriers = kinds_.has(Kind::Barrier);
  }

  void wave_runs(Workgroup& workgroup, unsigned wave) override {
    auto& state = workgroup.attachments.get<WorkgroupState>();
    detector_.enter(workgroup, state.order, wave);
    watch_.enter(workgroup, state.spins, wave);
  }

  void wave_paused(Workgroup&, unsigned, const RunResult& result) override {
    detector_.complete();
    if (finds_hangs_) watch_.pause(result.reason);
  }

  void barrier_opens(Workgroup& workgroup) override {
    auto& state = workgroup.attachments.get<WorkgroupState>();
    state.checks_barriers = state.checks_barriers && barriers_.check(workgroup);
    RaceDetector::pass_barrier(state.order);
  }

  void workgroup_ended(Workgroup&) override { hangs_.workgroup_ended(); }

  Verdict before_access(const Access& access) override {
    if (access.space == Space::Private) return Verdict::GoOn;
    const bool races = detector_.access(access), hangs = watch_.access(access);
    return races || hangs ? Verdict::Stop : Verdict::GoOn;
  }
  void before_fence(const Instruction& in) override { detector_.fence(in); }
  void before_clock() override { watch_.read_clock(); }

  const findings::Kinds kinds_;
  const bool finds_hangs_ = kinds_.has(Kind::Hang);
  BarrierCheck& barriers_;
  Hangs& hangs_;
  RaceDetector detector_;
  HangWatch watch_;
};

class OrderCheck final : public DeviceObserver {
 public:
  OrderCheck(Machine& machine, findings::Client& client)
      : device_(machine, client), barriers_(client), hangs_(client) {}

 private:
  std::unique_ptr<TurnObserver> make_turn_observer() override {
    return std::make_unique<OrderTurns>(device_, barriers_, hangs_);
  }

  void dispatch_began(RunningDispatch& dispatch) override {
    auto& order = dispatch.attachments.get<DispatchOrder>();
    order.work = std::make_shared<Work>();
    order.work->submission =
        device_.facts.packet_submission(dispatch.ring, dispatch.launch.packet().index);
    order.work->grid = Grid(dispatch);
    order.work->is_transfer = dispatch.belongs_to_runtime;
    order.work->code_version = device_.machine.code.state().invalidations;
    order.releases.set_waves_per_workgroup(dispatch.launch.waves_per_workgroup());
    device_.works.begin(order.work);
    hangs_.note_news();
  }

  void dispatch_ended(RunningDispatch& dispatch) override {
    for (const std::unique_ptr<Workgroup>& workgroup : dispatch.resident) {
      if (workgroup->is_observed && !workgroup->has_ended()) hangs_.workgroup_ended();
    }
  }

  void unmapped(const Mapping& mapping) override { device_.shadow.forget(mapping.window.range); }

  void after_edit(const Edit&) override { hangs_.note_news(); }

  void before_copy(const Copy& copy) override {
    hangs_.note_news();
    if (!copy.from) return;  // HIP fills memory with a kernel.
    if (!copy.continues) copy_ = begin_transfer(device_.facts.copy_submission(copy.to, *copy.from));
    if (copy_) engine_detector_.copy(*copy_, copy.to, *copy.from, copy.size);
  }

  void note(const wire::MemoryNote& note) override {
    if (note.verb != wire::MemoryNote::Verb::CopiedByHost) return;
    if (const auto work = begin_transfer(device_.facts.call_submission(note.call))) {
      host_detector_.copy(*work, note.address, note.source, note.size);
    }
  }

  /// Null if no known call is behind it.
  std::shared_ptr<Work> begin_transfer(std::shared_ptr<const findings::Submission> submission) {
    if (!submission) return nullptr;
    auto work = std::make_shared<Work>();
    work->submission = std::move(submission);
    work->is_transfer = true;
    device_.works.begin(work);
    return work;
  }

  DeviceOrder device_;
  BarrierCheck barriers_;
  Hangs hangs_;
  RaceDetector engine_detector_{device_};
  RaceDetector host_detector_{device_};
  std::shared_ptr<Work> copy_;  ///< That a copy engine is at.
};

}  // namespace

std::unique_ptr<DeviceObserver> make_order_check(Machine& machine, findings::Client& client) {
  return std::make_unique<OrderCheck>(machine, client);
}

}  // namespace wavestep::vgpu
