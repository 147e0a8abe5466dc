#include "target/core/core_gpu.h"

#include <algorithm>

#include "support/error.h"
#include "target/core/core_host.h"

namespace wavestep::target::core {
namespace {

template <class Thing, class Id>
const Thing* find_in(const std::vector<Thing>& list, Id id) {
  const uint64_t index = static_cast<uint64_t>(id) - 1;
  return index < list.size() ? &list[index] : nullptr;
}

std::optional<Bytes> read_scalar(const SurveyedWave& wave, RegisterId id) {
  const context_save::Registers& saved = wave.saved.registers;
  const unsigned lanes = wave.wave.lane_count;
  if (id == amdgpu::exec(lanes) || id == amdgpu::vcc(lanes)) {
    Bytes mask = to_bytes(id == amdgpu::exec(lanes) ? saved.exec : saved.vcc);
    mask.resize(lanes / 8);
    return mask;
  }
  switch (id) {
    case amdgpu::kPc: return to_bytes(saved.pc);
    case amdgpu::kFlatScratch: return to_bytes(saved.flat_scratch);
    case amdgpu::kM0: return to_bytes(saved.m0);
    case amdgpu::kMode: return to_bytes(saved.mode);
    case amdgpu::kStatus: return to_bytes(saved.status);
    case amdgpu::kTrapStatus: return to_bytes(saved.trap_status);
    case amdgpu::kScc: return to_bytes(saved.status & context_save::kStatusScc);
    default: break;
  }
  for (unsigned i = 0; i < usable_sgprs(wave.family, wave.saved.record.shape); ++i) {
    if (id == amdgpu::sgpr(i)) return to_bytes(saved.sgprs[i]);
  }
  return std::nullopt;
}

class CoreGpu final : public Gpu {
 public:
  CoreGpu(GpuSurvey survey, std::shared_ptr<const CoreMemory> memory, bool is_precise)
      : survey_(std::move(survey)), memory_(std::move(memory)), is_precise_(is_precise) {}

  std::vector<Agent> agents() override { return survey_.agents; }
  std::vector<Queue> queues() override { return survey_.queues; }
  std::vector<Dispatch> dispatches() override { return survey_.dispatches; }
  std::vector<Wave> waves() override {
    std::vector<Wave> waves(survey_.waves.size());
    std::ranges::transform(survey_.waves, waves.begin(), &SurveyedWave::wave);
    return waves;
  }
  std::optional<Wave> find_wave(WaveId id) override {
    const SurveyedWave* const found = find_in(survey_.waves, id);
    return found != nullptr ? std::optional(found->wave) : std::nullopt;
  }
  std::optional<Dispatch> find_dispatch(DispatchId id) override {
    const Dispatch* const found = find_in(survey_.dispatches, id);
    return found != nullptr ? std::optional(*found) : std::nullopt;
  }
  bool is_halted(WaveId id) override { return find_wave(id).has_value(); }
  bool waits_at_barrier(WaveId id) override {
    return is_halted(id) && (wave(id).saved.registers.status & context_save::kStatusInBarrier) != 0;
  }
  bool is_precise() const override { return is_precise_; }

  std::optional<Bytes> read_register(WaveId id, RegisterId which) override {
    if (!amdgpu::is_vector(which)) return read_scalar(wave(id), which);
    const context_save::Record& record = wave(id).saved.record;
    const unsigned vgpr = which - amdgpu::vgpr(0, record.shape.lanes),
                   agpr = which - amdgpu::agpr(0, record.shape.lanes);
    if (vgpr >= record.shape.vgprs && agpr >= record.shape.agprs) return std::nullopt;
    const uint64_t row = vgpr < record.shape.vgprs ? vgpr : record.shape.vgprs + agpr;
    Bytes value(record.row_size());
    if (read_within(record.vectors(), row * value.size(), value) < value.size())
      return std::nullopt;
    return value;
  }

  size_t read_memory(WaveId id, unsigned lane, Address address, ByteSpan out) override {
    const SurveyedWave& owner = wave(id);
    switch (address.space) {
      case AddressSpace::Global: return read_global(address.offset, out);
      case AddressSpace::Generic:
        return read_memory(id, lane, resolve(owner.wave, address.offset), out);
      case AddressSpace::Local: return read_within(owner.saved.lds, address.offset, out);
      case AddressSpace::PrivateWave: return read_within(owner.private_memory, address.offset, out);
      case AddressSpace::PrivateLane: break;
    }
    // Lanes take turns every four bytes.
    const uint64_t lanes = owner.wave.lane_count;
    size_t done = 0;
    while (lane < lanes && done < out.size() &&
           address.offset + done < owner.private_memory.size()) {
      const uint64_t offset = address.offset + done;
      const ByteSpan piece = out.subspan(done, std::min(out.size() - done, 4 - offset % 4));
      const size_t count =
          read_within(owner.private_memory, (offset / 4 * lanes + lane) * 4 + offset % 4, piece);
      done += count;
      if (count < piece.size()) break;
    }
    return done;
  }
  size_t read_global(uint64_t address, ByteSpan out) override {
    return memory_->read(address, out);
  }

  void prepare_environment(Environment&) override {}
  void attach(pid_t, GpuClient&) override {}
  void detach() override {}
  void host_libraries_changed() override {}
  int event_fd() const override { return -1; }
  std::vector<WaveStop> poll() override { return {}; }
  WatchEvents poll_watches() override { return {}; }
  void hold() override {}
  void release() override {}
  void confine(std::span<const WaveId>) override {}
  void end_confinement() override {}
  void hold_launches(bool) override {}
  std::vector<WaveId> stop(std::span<const WaveId>) override { return {}; }
  void insert_breakpoint(uint64_t) override {}
  void remove_breakpoint(uint64_t) override {}
  void set_watches(std::span<const Watch>) override {}
  uint64_t host_address_of(uint64_t address) override { return address; }
  bool set_precise_memory(bool) override { return is_precise_; }

  void resume(std::span<const WaveId>, const Motion&) override { refuse_to_run(); }
  void carry_on(std::span<const WaveId>) override { refuse_to_run(); }
  void deliver_exception(WaveId) override { refuse_to_run(); }
  std::optional<WaveStop> complete_access(WaveId) override { refuse_to_run(); }
  void resume_queue(QueueId) override { refuse_to_run(); }
  void write_register(WaveId, RegisterId, ByteView) override { refuse_to_write(); }
  size_t write_memory(WaveId, unsigned, Address, ByteView) override { refuse_to_write(); }
  size_t write_global(uint64_t, ByteView) override { refuse_to_write(); }

 private:
  const SurveyedWave& wave(WaveId id) const {
    const SurveyedWave* const found = find_in(survey_.waves, id);
    if (found == nullptr) fail("The wave is not in the core file.");
    return *found;
  }

  Address resolve(const Wave& wave, uint64_t flat) const {
    const Agent& agent = *find_in(survey_.agents, wave.agent);
    if (flat - agent.local_aperture <= UINT32_MAX)
      return {flat - agent.local_aperture, AddressSpace::Local};
    if (flat - agent.private_aperture <= UINT32_MAX) {
      return {flat - agent.private_aperture, AddressSpace::PrivateLane};
    }
    return {flat};
  }

  size_t read_within(AddressRange range, uint64_t offset, ByteSpan out) const {
    if (offset >= range.size()) return 0;
    return memory_->read(range.begin + offset,
                         out.first(std::min(out.size(), range.size() - offset)));
  }

  const GpuSurvey survey_;
  const std::shared_ptr<const CoreMemory> memory_;
  const bool is_precise_;
};

}  // namespace

std::unique_ptr<Gpu> make_gpu(GpuSurvey survey, std::shared_ptr<const CoreMemory> memory,
                              bool is_precise) {
  return std::make_unique<CoreGpu>(std::move(survey), std::move(memory), is_precise);
}

}  // namespace wavestep::target::core
