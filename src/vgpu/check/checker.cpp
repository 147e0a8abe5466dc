#include "vgpu/check/checker.h"

#include <algorithm>
#include <utility>

#include "findings/order_facts.h"
#include "vgpu/check/memory/memory_check.h"
#include "vgpu/check/order/order_check.h"

namespace wavestep::vgpu {
namespace {

using findings::Kind;

bool wants_any(const findings::Client& client, std::initializer_list<Kind> kinds) {
  return std::ranges::any_of(kinds, [&](Kind kind) { return client.kinds().has(kind); });
}

bool wants_memory_check(const findings::Client& client) {
  return wants_any(
      client, {Kind::OutOfBounds, Kind::UseAfterFree, Kind::Uninitialized, Kind::StackOverflow});
}

class TurnChecker final : public TurnObserver {
 public:
  TurnChecker(const std::vector<std::unique_ptr<DeviceObserver>>& checks,
              findings::Progress& progress)
      : progress_(progress) {
    for (const auto& check : checks) checks_.push_back(check->make_turn_observer());
  }

  void add_instruction_observers(std::vector<InstructionObserver*>& observers) override {
    for (const auto& check : checks_) check->add_instruction_observers(observers);
  }
  void workgroup_began(Workgroup& workgroup) override {
    for (const auto& check : checks_) check->workgroup_began(workgroup);
  }
  void wave_runs(Workgroup& workgroup, unsigned wave) override {
    for (const auto& check : checks_) check->wave_runs(workgroup, wave);
  }
  void wave_paused(Workgroup& workgroup, unsigned wave, const RunResult& result) override {
    for (const auto& check : checks_) check->wave_paused(workgroup, wave, result);
  }
  void barrier_opens(Workgroup& workgroup) override {
    for (const auto& check : checks_) check->barrier_opens(workgroup);
  }
  void workgroup_ended(Workgroup& workgroup) override {
    for (const auto& check : checks_) check->workgroup_ended(workgroup);
    if (!workgroup.dispatch->belongs_to_runtime) ++progress_.finished_workgroups;
  }

 private:
  findings::Progress& progress_;
  std::vector<std::unique_ptr<TurnObserver>> checks_;
};

}  // namespace

Checker::Checker(Machine& machine, std::shared_ptr<findings::Client> client)
    : client_(std::move(client)) {
  if (wants_memory_check(*client_)) checks_.push_back(make_memory_check(machine, *client_));
  if (wants_any(*client_, {Kind::Race, Kind::Barrier, Kind::Hang})) {
    checks_.push_back(make_order_check(machine, *client_));
  }
}

bool Checker::needs_notes() const {
  return wants_memory_check(*client_) || client_->kinds().has(Kind::Race);
}

std::unique_ptr<TurnObserver> Checker::make_turn_observer() {
  return std::make_unique<TurnChecker>(checks_, client_->progress());
}

void Checker::dispatch_began(RunningDispatch& dispatch) {
  // The device knows HIP's kernels only if a debugger has told it.
  dispatch.belongs_to_runtime = dispatch.belongs_to_runtime ||
                                client_->order_facts().is_runtime_kernel(dispatch.launch.entry());
  for (const auto& check : checks_) check->dispatch_began(dispatch);
  if (dispatch.belongs_to_runtime) return;
  ++client_->progress().launches;
  client_->progress().workgroups += dispatch.launch.workgroups();
}

void Checker::dispatch_ended(RunningDispatch& dispatch) {
  for (const auto& check : checks_) check->dispatch_ended(dispatch);
}

void Checker::mapped(const Mapping& mapping) {
  for (const auto& check : checks_) check->mapped(mapping);
}

void Checker::unmapped(const Mapping& mapping) {
  for (const auto& check : checks_) check->unmapped(mapping);
}

void Checker::after_edit(const Edit& edit) {
  for (const auto& check : checks_) check->after_edit(edit);
}

void Checker::before_copy(const Copy& copy) {
  for (const auto& check : checks_) check->before_copy(copy);
}

void Checker::note(const wire::MemoryNote& note) {
  for (const auto& check : checks_) check->note(note);
}

}  // namespace wavestep::vgpu
