#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "target/hit_filter.h"
#include "target/recording.h"
#include "vgpu/device/device.h"
#include "vgpu/device/observer.h"

namespace wavestep::vgpu::record {
class Past;
class Replay;
class Scribe;
struct Quarry;
}  // namespace wavestep::vgpu::record

namespace wavestep::vgpu::provenance {
class NanWatch;
}  // namespace wavestep::vgpu::provenance

namespace wavestep::target {

/// The `Recording` of a virtual GPU, in the debugger's terms.
class VirtualRecording final : public Recording {
 public:
  /// What the debugger has set, and a replay stops for too.
  struct Traps {
    const std::set<uint64_t>& breakpoints;
    const HitFilters::BySite& filters;
    const std::vector<Watch>& watches;
    const bool& catches_nans;
  };

  explicit VirtualRecording(const Traps& traps);
  ~VirtualRecording() override;

  /// Null while the process has none. The earlier one must still exist.
  void set_device(vgpu::Device* device);
  /// The breakpoints or their filters have changed.
  void breakpoints_changed() { are_breakpoints_planted_ = false; }

  // For the holder of the device's lock.
  /// Null in the present.
  vgpu::record::Replay* past_device();
  /// The debugger is about to write the registers, or the local or private memory of a workgroup.
  void before_edit(const vgpu::Workgroup& workgroup);
  size_t write_global(uint64_t address, ByteView data);

  void set_recording(bool is_on) override;
  bool is_recording() const override { return is_on_; }
  void set_memory_limit(uint64_t bytes) override;
  bool is_in_past() const override;
  std::optional<RecordingStatus> status() override;
  Moment present() override;
  Moment now() override;
  void go_to(Moment moment) override;
  std::vector<PastDispatch> past_dispatches() override;
  std::vector<PastTransfer> past_transfers() override;
  std::vector<Footprint> trail(WaveId wave, Moment from, Heading heading) override;
  std::optional<Encounter> nearest_instruction(Moment from, Heading heading) override;
  std::optional<Encounter> last_write(const Watch& place, Moment before,
                                      const Progress& progress) override;
  std::vector<findings::ValueStep> backtrack(WaveId wave,
                                             const findings::ValueQuestion& question) override;
  std::optional<findings::ValueStep> last_access(WaveId wave, uint64_t pc, Address byte,
                                                 const Progress& progress) override;
  std::optional<Period> period_to_search(Moment from, Heading heading,
                                         std::optional<WaveId> only) override;
  std::optional<Encounter> go_to_encounter(Moment until, std::optional<WaveId> only) override;

 private:
  class OneWave;

  void start();
  void stop();
  /// Throws if nothing is recorded.
  vgpu::Device::Access access();
  void refuse_writes_in_past() const;
  std::vector<vgpu::Watch> place(std::span<const Watch> watches);
  vgpu::record::Quarry quarry(std::optional<WaveId> only);

  Traps traps_;
  vgpu::Device* device_ = nullptr;
  bool is_on_ = false;
  uint64_t memory_limit_ = UINT64_MAX;
  bool begins_with_device_ = false;
  std::shared_ptr<vgpu::record::Scribe> scribe_;
  std::unique_ptr<vgpu::record::Past> past_;

  bool are_breakpoints_planted_ = false;
  vgpu::BreakpointFilter filter_;
  std::unique_ptr<vgpu::provenance::NanWatch> nan_watch_;  ///< Of the past that is shown.
  std::unique_ptr<vgpu::TurnObserver> nan_lookout_;
};

}  // namespace wavestep::target
