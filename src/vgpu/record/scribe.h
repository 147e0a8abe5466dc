#pragma once

#include "vgpu/device/machine.h"
#include "vgpu/device/recorder.h"
#include "vgpu/record/history.h"
#include "vgpu/record/recorded_memory.h"

namespace wavestep::vgpu::record {

/// Writes a device's `History`: decides where epochs end, and notes the order of the waves and what
/// the clocks told them. The debugger calls it while it has a `Device::Access`.
class Scribe final : public Recorder, private Gate {
 public:
  Scribe(Machine& machine, size_t memory_limit);

  Machine& machine() { return machine_; }
  History& history() { return history_; }
  void set_memory_limit(size_t bytes);
  size_t memory_limit() const { return memory_limit_; }

  /// Makes the current epoch one in which nothing has happened, and gives its moment.
  Tick seal();
  /// Only while it is sealed.
  void look_for_host_stores(AddressRange range) { memory_.look_for_host_stores(range); }

  /// The debugger is about to write a workgroup's registers, or its local or private memory.
  void before_edit(const Workgroup& workgroup);
  /// Or global memory, after which it calls `after_copy`.
  void before_edit(AddressRange range);

  GlobalMemory& memory() override { return memory_; }
  CodeCache& code() override { return code_; }
  Gate& gate() override { return *this; }
  void dispatch_began(const RunningDispatch& live) override;
  void dispatch_ended(const RunningDispatch& live) override;
  void enter(Workgroup& workgroup) override;
  void wave_runs(const Workgroup& workgroup, unsigned wave) override;
  void wave_ran(const Workgroup& workgroup, unsigned wave, const RunResult& result) override;
  void wave_was_adjusted() override { is_epoch_over_ = true; }
  void before_copy(const Copy& copy) override;
  void after_copy() override;
  void mapped(const Mapping& mapping) override;
  void before_unmapping(const Mapping& mapping) override;

 private:
  /// What instructions are fetched from.
  class CodeMemory final : public GlobalMemory {
   public:
    explicit CodeMemory(RecordedMemory& memory) : memory_(memory) {}

    std::optional<Window> translate(uint64_t address) override;
    bool read_indirect(uint64_t address, ByteSpan out) override {
      return memory_.read_code(address, out);
    }
    bool write_indirect(uint64_t /*address*/, ByteView /*data*/) override { return false; }

   private:
    RecordedMemory& memory_;
  };

  uint64_t shader_clock() override { return note_clock(machine_.gate.shader_clock()); }
  uint64_t real_time_clock() override { return note_clock(machine_.gate.real_time_clock()); }
  void interrupt(uint32_t m0) override { machine_.gate.interrupt(m0); }
  GlobalWaveSync& wave_sync() override { return machine_.gate.wave_sync(); }
  uint64_t note_clock(uint64_t time);

  void begin_epoch();
  void end_epoch_if_due();
  void follow_code();
  void join(History::Resident& resident, bool is_new, bool is_fresh);
  void begin_copy(const PastCopy& copy, bool continues);
  PastCopy::Side side_at(uint64_t address);

  Machine& machine_;
  History history_;
  RecordedMemory memory_{machine_.memory, history_};
  CodeMemory code_memory_{memory_};
  CodeCache code_{machine_.arch, code_memory_};  ///< It follows the machine's.
  CodeCache::State code_state_;

  size_t memory_limit_ = 0;
  size_t budget_ = 0;
  size_t most_per_epoch_ = 0;
  size_t growth_since_release_ = 0;
  bool is_epoch_over_ = false;
  History::Resident* running_ = nullptr;  ///< The last to run in this epoch.
  std::optional<AddressRange> copy_target_;
};

}  // namespace wavestep::vgpu::record
