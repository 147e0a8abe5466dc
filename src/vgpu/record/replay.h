#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "vgpu/device/dispatcher.h"
#include "vgpu/device/observer.h"
#include "vgpu/record/replayed_memory.h"

namespace wavestep::vgpu::record {

/// What a replay is to stop for.
struct Quarry {
  bool has_breakpoints = false;  ///< Those in the replay's own code cache.
  BreakpointFilter passes_breakpoint;
  std::vector<Watch> watches;
  std::optional<uint64_t> only_wave;
  TurnObserver* lookout = nullptr;  ///< Of the replay's own machine. It may stop waves too.
};

/// A device of its own, which runs one epoch of a history at a time and is heard by nobody.
///
/// It needs no scheduler and no barriers, since the slices say which wave runs and for how long. A
/// workgroup is made only when it runs or is asked for. After each slice, and in full at the end of
/// the epoch, it compares itself with the recording, and throws `Error` at a difference.
class Replay final : private HostGate {
 public:
  /// The next instruction has a breakpoint, is stopped by the lookout, or would touch watched
  /// memory.
  struct Halt {
    WaveHandle wave;
    std::vector<WatchHit> hits;
  };

  Replay(History& history, Machine& live);

  /// Its memory is that of the moment, and must not be written.
  Machine& machine() { return machine_; }
  /// Call when the history has changed.
  void unload() { epoch_ = nullptr; }

  void go_to(Tick tick);
  /// Within the epoch. It does not halt twice for one reason at one moment, until `forget_halts`.
  std::optional<Halt> run(Tick until, const Quarry& quarry, const WatchSet* watches);
  void forget_halts() { passed_ = Passed::Nothing; }
  /// Finds the instructions that took the epoch's inputs.
  void date_inputs(Epoch& epoch);

  Tick now() const { return now_; }
  /// There must be one in the epoch.
  WaveHandle next_to_run();
  std::vector<const RunningDispatch*> dispatches() const;
  /// In ascending order. Their registers are not there until `find_wave`.
  std::vector<const Workgroup*> workgroups();
  std::optional<WaveHandle> find_wave(uint64_t id);

 private:
  enum class Passed : uint8_t { Nothing, Breakpoint, Watch };
  struct Member {
    Seat seat;
    bool is_fresh = false;
    std::unique_ptr<Workgroup> workgroup;  ///< Null once it has ended.
  };

  uint64_t shader_clock() override { return real_time_clock(); }
  uint64_t real_time_clock() override;
  void interrupt(uint32_t /*m0*/) override {}
  wire::Bell& doorbell() override { return doorbell_; }
  size_t read_host(uint64_t address, ByteSpan out) override { return memory_.read(address, out); }
  size_t write_host(uint64_t /*address*/, ByteView /*data*/) override { return 0; }
  void signal_changed(uint32_t /*event*/) override {}
  void memory_fault(uint64_t /*address*/, bool /*read_only*/, unsigned /*gpu*/) override {}

  void load(const Epoch& epoch);
  Member& member(const Seat& seat, bool is_fresh);
  Member* find_member(uint64_t wave);
  Workgroup& bring_to_life(Member& member);
  void post(TurnObserver* lookout);
  RunResult execute(WaveHandle wave, Tick until, const Watching& watching);
  void skip_instruction(WaveState& wave);
  void account_for(const RunResult& result, WaveHandle wave);
  void check_end_of_epoch();
  [[noreturn]] void diverge(std::string_view how);

  History& history_;
  wire::Bell doorbell_;
  ReplayedMemory memory_;
  Machine machine_;
  Interpreter interpreter_;
  TurnObserver* lookout_ = nullptr;  ///< That the interpreter has.
  std::vector<uint64_t> mapped_;     ///< In `machine_`, where private memory begins.
  std::optional<uint64_t> code_edition_;

  const Epoch* epoch_ = nullptr;
  Tick now_ = 0;
  size_t slice_ = 0;
  uint32_t done_in_slice_ = 0;
  size_t next_clock_ = 0;
  size_t next_sparing_ = 0;
  Passed passed_ = Passed::Nothing;
  std::map<uint64_t, Member> members_;  ///< By id.
  std::vector<Member*> participants_;   ///< Null until they have run.
  std::vector<std::unique_ptr<Workgroup>> spare_workgroups_;
};

}  // namespace wavestep::vgpu::record
