#include "vgpu/provenance/nan_watch.h"

#include <utility>

#include "vgpu/provenance/nan_lookout.h"

namespace wavestep::vgpu::provenance {

class NanWatch::Turns final : public TurnObserver, private InstructionObserver {
 public:
  explicit Turns(NanWatch& watch)
      : watch_(watch), lookout_(watch.machine_.arch, watch.machine_.memory) {}

  void add_instruction_observers(std::vector<InstructionObserver*>& observers) override {
    observers.push_back(this);
  }

  void wave_runs(Workgroup& workgroup, unsigned wave) override {
    if (const uint64_t changes = watch_.machine_.code.changes();
        std::exchange(code_changes_, changes) != changes) {
      lookout_.forget_code();
    }
    auto& [owner, memories] = workgroup.attachments.get<Memories>();
    if (std::exchange(owner, workgroup.id()) != workgroup.id()) memories.clear();
    memories.resize(workgroup.waves.size());
    workgroup_ = &workgroup;
    wave_ = wave;
    memory_ = &memories[wave];
    followed_ = workgroup.dispatch->belongs_to_runtime ? RegisterSet() : ~RegisterSet();
  }

 private:
  /// A workgroup's attachments pass to the next that takes its place.
  struct Memories {
    uint64_t workgroup = 0;
    std::vector<NanMemory> of_waves;
  };

  const RegisterSet* followed_registers() override { return &followed_; }
  Verdict before_access(const Access&) override { return Verdict::GoOn; }

  Verdict before_instruction(Execution& x, const Instruction& in) override {
    // The move that ends a dual issue is part of the half that waited for it.
    if (in.sources[0].file == File::Temporary) return Verdict::GoOn;
    if (in.destination.file == File::Temporary) {
      Instruction direct = in;
      direct.destination = watch_.machine_.code.decode_at(in.address).value().dual->postponed;
      return before_instruction(x, direct);
    }
    std::optional<findings::MadeNan> made = lookout_.examine(x, in, workgroup_->lds, *memory_);
    if (!made) return Verdict::GoOn;
    const std::lock_guard lock(watch_.mutex_);
    watch_.made_.insert_or_assign(workgroup_->wave_id(wave_), std::move(*made));
    return Verdict::Stop;
  }

  NanWatch& watch_;
  NanLookout lookout_;
  uint64_t code_changes_ = 0;
  RegisterSet followed_;
  Workgroup* workgroup_ = nullptr;
  unsigned wave_ = 0;
  NanMemory* memory_ = nullptr;
};

std::unique_ptr<TurnObserver> NanWatch::make_turn_observer() {
  return std::make_unique<Turns>(*this);
}

std::optional<findings::MadeNan> NanWatch::take(uint64_t wave) {
  const std::lock_guard lock(mutex_);
  auto found = made_.extract(wave);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

}  // namespace wavestep::vgpu::provenance
