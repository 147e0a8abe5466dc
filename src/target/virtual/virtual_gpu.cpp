#include "target/virtual/virtual_gpu.h"

#include <set>

#include "support/error.h"
#include "support/scope_exit.h"
#include "target/virtual/descriptions.h"
#include "target/virtual/driver_link.h"
#include "target/virtual/loader_hook.h"
#include "target/virtual/wave_memory.h"
#include "vgpu/device/forecast.h"
#include "vgpu/driver/driver.h"

namespace wavestep::target {
namespace {

using Access = vgpu::Device::Access;
using Standing = vgpu::ResidentWave::Standing;

uint64_t number_of(WaveId wave) { return static_cast<uint64_t>(wave); }

/// Finds a wave, having waited for its workgroup's turn to end if it has one.
std::optional<vgpu::WaveHandle> find_between_turns(Access& device, WaveId wave) {
  const std::optional<vgpu::WaveHandle> handle = device->find_wave(number_of(wave));
  if (!handle || !handle->workgroup->has_turn) return handle;
  device.pause();
  return device->find_wave(number_of(wave));
}

/// The debugged process has a device from its first use of the GPU until it ends or execs. Holds
/// and breakpoints are kept here as well, for the times when it has none.
class VirtualGpu final : public Gpu, private CallHistory, private LaneForecast {
 public:
  explicit VirtualGpu(const VirtualGpuOptions& options)
      : driver_({options.architecture, options.small_bar, options.threads}, link_) {}
  ~VirtualGpu() override { link_.close(); }

  void prepare_environment(Environment& environment) override {
    driver_.prepare_environment(environment);
  }

  void attach(pid_t process, GpuClient& client) override {
    loader_.emplace(client);
    link_.attach(process);
  }

  void host_libraries_changed() override {
    if (loader_) loader_->host_libraries_changed();
  }

  int event_fd() const override { return link_.event_fd(); }

  std::vector<WaveStop> poll() override {
    link_.clear_event_fd();
    while (const std::optional<DriverLink::Notice> notice = link_.first_notice()) {
      const ScopeExit finish([&] { link_.finish_notice(); });
      act_on(*notice);
    }
    return collect<WaveStop>([&](Access& device, std::vector<WaveStop>& stops) {
      for (const vgpu::WaveEvent& event : device->take_events()) {
        if (!handle_in_runtime_kernel(device, event)) stops.push_back(describe(event));
      }
    });
  }

  void hold() override {
    ++holds_;
    if (process_) access().hold();
  }

  void release() override {
    invariant(holds_ != 0, "a release follows a hold");
    --holds_;
    if (process_) access().release();
  }

  std::vector<Agent> agents() override {
    return collect<Agent>([&](Access&, auto& list) { list.push_back(describe(driver_.arch())); });
  }

  std::vector<Queue> queues() override {
    return collect<Queue>([](Access& device, auto& list) {
      for (const vgpu::QueueStatus& queue : device->queues()) list.push_back(describe(queue));
    });
  }

  std::vector<Dispatch> dispatches() override {
    return collect<Dispatch>([](Access& device, auto& list) {
      for (const auto* dispatch : device->dispatches()) list.push_back(describe(*dispatch));
    });
  }

  std::vector<Wave> waves() override {
    return collect<Wave>([](Access& device, auto& list) {
      for (const vgpu::RunningDispatch* dispatch : device->dispatches()) {
        for (const auto& workgroup : dispatch->resident) {
          for (unsigned i = 0; i < workgroup->waves.size(); ++i) {
            if (workgroup->waves[i].standing != Standing::Gone)
              list.push_back(describe(*workgroup, i));
          }
        }
      }
    });
  }

  std::optional<Wave> find_wave(WaveId wave) override {
    if (!process_) return std::nullopt;
    const Access device = access();
    const std::optional<vgpu::WaveHandle> handle = device->find_wave(number_of(wave));
    return handle ? std::optional(describe(*handle->workgroup, handle->index)) : std::nullopt;
  }

  std::optional<Dispatch> find_dispatch(DispatchId id) override {
    for (const Dispatch& dispatch : dispatches()) {
      if (dispatch.id == id) return dispatch;
    }
    return std::nullopt;
  }

  void resume(std::span<const WaveId> waves, const Motion& motion) override {
    if (!process_) return;
    std::shared_ptr<const vgpu::Course> course;
    if (motion.step || !motion.destinations.empty()) {
      course = std::make_shared<vgpu::Course>(
          vgpu::Course{motion.step, motion.range, motion.awaited_lanes, motion.destinations});
    }
    Access device = access();
    for (const WaveId wave : waves) {
      if (const auto handle = find_between_turns(device, wave)) device->resume(*handle, course);
    }
  }

  void deliver_exception(WaveId wave) override {
    if (!process_) return;
    const Access device = access();
    const std::optional<vgpu::WaveHandle> handle = device->find_wave(number_of(wave));
    if (handle && handle->wave().standing == Standing::Stopped) device->deliver_exception(*handle);
  }

  bool waits_at_barrier(WaveId wave) override {
    if (!process_) return false;
    Access device = access();
    const std::optional<vgpu::WaveHandle> handle = find_between_turns(device, wave);
    return handle && handle->wave().phase == vgpu::ResidentWave::Phase::AtBarrier;
  }

  void insert_breakpoint(uint64_t address) override {
    breakpoints_.insert(address);
    if (process_) machine().code.insert_breakpoint(address);
  }

  void remove_breakpoint(uint64_t address) override {
    breakpoints_.erase(address);
    if (process_) machine().code.remove_breakpoint(address);
  }

  std::optional<Bytes> read_register(WaveId wave, RegisterId id) override {
    return with_halted(wave, [&](auto handle) { return handle.wave().state.read_register(id); });
  }

  void write_register(WaveId wave, RegisterId id, ByteView value) override {
    with_halted(wave, [&](auto handle) { handle.wave().state.write_register(id, value); });
  }

  size_t read_memory(WaveId wave, unsigned lane, Address address, ByteSpan out) override {
    if (address.space == AddressSpace::Global) return read_global(address.offset, out);
    return with_halted(
        wave, [&](auto handle) { return WaveMemory(machine(), handle, lane).read(address, out); });
  }

  size_t write_memory(WaveId wave, unsigned lane, Address address, ByteView data) override {
    if (address.space == AddressSpace::Global) return write_global(address.offset, data);
    return with_halted(wave, [&](auto handle) {
      return WaveMemory(machine(), handle, lane).write(address, data);
    });
  }

  size_t read_global(uint64_t address, ByteSpan out) override {
    return process_ ? machine().memory.read(address, out) : 0;
  }

  size_t write_global(uint64_t address, ByteView data) override {
    if (!process_) return 0;
    const Access keeps_memory_mapped = access();
    return write_global_memory(machine(), address, data);
  }

  CallHistory* call_history() override { return this; }
  LaneForecast* lane_forecast() override { return this; }

 private:
  std::vector<CallRecord> calls(WaveId wave) override {
    return with_halted(wave, [](auto handle) {
      std::vector<CallRecord> records;
      for (const vgpu::Call& call : handle.wave().state.calls) {
        records.push_back({call.return_address, call.stack_pointer, call.frame_pointer, call.exec});
      }
      return records;
    });
  }

  std::map<unsigned, std::vector<uint64_t>> rejoin_paths(WaveId wave, LaneMask lanes) override {
    return with_halted(wave, [&](auto handle) {
      vgpu::Forecast forecast(machine(), handle.wave().state, handle.workgroup->lds);
      std::map<unsigned, std::vector<uint64_t>> paths;
      for_each_lane(lanes, [&](unsigned lane) { paths[lane] = forecast.path_of(lane); });
      return paths;
    });
  }

  Access access() { return process_->device->access(); }
  vgpu::Machine& machine() { return process_->device->machine(); }

  /// A list that `fill` makes under the device's lock, or an empty one if there is no device.
  template <class Element, class Fill>
  std::vector<Element> collect(Fill fill) {
    std::vector<Element> list;
    if (process_) {
      Access device = access();
      fill(device, list);
    }
    return list;
  }

  template <class Use>
  std::invoke_result_t<Use, vgpu::WaveHandle> with_halted(WaveId wave, Use use) {
    if (!process_) fail("The wave has ended.");
    const Access device = access();
    const std::optional<vgpu::WaveHandle> handle = device->find_wave(number_of(wave));
    if (!handle) fail("The wave has ended.");
    if (handle->wave().standing == Standing::Live) {
      if (holds_ == 0) fail("The wave is running.");
      handle->workgroup->prepare();
    }
    return use(*handle);
  }

  void act_on(const DriverLink::Notice& notice) {
    switch (notice.kind) {
      case DriverLink::Notice::Kind::Connected: return adopt(notice.process);
      case DriverLink::Notice::Kind::RuntimeStarting:
        return loader_->runtime_starting(notice.process->r_debug);
      case DriverLink::Notice::Kind::Gone:
        // After an exec, the new image may have connected first.
        if (notice.process == process_) adopt(nullptr);
    }
  }

  void adopt(const std::shared_ptr<vgpu::Process>& process) {
    if (process_) loader_->forget();
    process_ = process;
    if (!process_) return;
    for (const uint64_t address : breakpoints_) machine().code.insert_breakpoint(address);
    for (unsigned i = 0; i < holds_; ++i) access().hold();
  }

  /// The runtime's own kernels never stop the user. False if the wave is not one of theirs.
  bool handle_in_runtime_kernel(Access& device, const vgpu::WaveEvent& event) {
    if (event.kind == vgpu::WaveEventKind::Arrived || event.kind == vgpu::WaveEventKind::Exited) {
      return false;  // The debugger asked for these.
    }
    const std::optional<vgpu::WaveHandle> handle = device->find_wave(event.wave);
    if (!handle) return true;
    // ROCr's are in no code object. They alone are in system memory.
    const uint64_t entry = handle->workgroup->dispatch->launch.entry();
    const std::optional<vgpu::Mapping> code = machine().memory.mapping_at(entry);
    if (!loader_->is_runtime_code(entry) && (!code || code->is_vram)) return false;
    if (event.is_exception()) {
      device->deliver_exception(*handle);
    } else if (const auto idle = find_between_turns(device, WaveId{event.wave})) {
      device->resume(*idle, nullptr);
    }
    return true;
  }

  DriverLink link_;
  vgpu::Driver driver_;
  std::optional<LoaderHook> loader_;
  std::shared_ptr<vgpu::Process> process_;
  unsigned holds_ = 0;
  std::set<uint64_t> breakpoints_;
};

}  // namespace

std::unique_ptr<Gpu> make_virtual_gpu(const VirtualGpuOptions& options) {
  return std::make_unique<VirtualGpu>(options);
}

}  // namespace wavestep::target
