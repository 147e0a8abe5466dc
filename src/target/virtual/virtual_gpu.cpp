#include "target/virtual/virtual_gpu.h"

#include <algorithm>
#include <set>
#include <utility>

#include "support/error.h"
#include "support/scope_exit.h"
#include "target/virtual/breakpoint_filter.h"
#include "target/virtual/descriptions.h"
#include "target/virtual/driver_link.h"
#include "target/virtual/loader_hook.h"
#include "target/virtual/snapshot.h"
#include "target/virtual/virtual_checks.h"
#include "target/virtual/virtual_recording.h"
#include "target/virtual/watch_translation.h"
#include "target/virtual/wave_memory.h"
#include "vgpu/device/forecast.h"
#include "vgpu/driver/driver.h"
#include "vgpu/record/replay.h"

namespace wavestep::target {
namespace {

using Access = vgpu::Device::Access;
using Standing = vgpu::ResidentWave::Standing;

uint64_t number_of(WaveId wave) { return static_cast<uint64_t>(wave); }

bool is_global(Address address) {
  return address.space == AddressSpace::Global ||
         (address.space == AddressSpace::Generic &&
          !vgpu::kLocalAperture.contains(address.offset) &&
          !vgpu::kPrivateAperture.contains(address.offset));
}

/// Finds a wave, having waited for its workgroup's turn to end if it has one.
std::optional<vgpu::WaveHandle> find_between_turns(Access& device, WaveId wave) {
  const std::optional<vgpu::WaveHandle> handle = device->find_wave(number_of(wave));
  if (!handle || !handle->workgroup->has_turn) return handle;
  device.pause();
  return device->find_wave(number_of(wave));
}

std::vector<const vgpu::Workgroup*> live_workgroups(Access& device) {
  // A workgroup is listed only once its first turn is over.
  const auto has_unlisted = [](const auto* dispatch) { return !dispatch->starting.empty(); };
  if (std::ranges::any_of(device->dispatches(), has_unlisted)) device.pause();
  std::vector<const vgpu::Workgroup*> list;
  for (const vgpu::RunningDispatch* dispatch : device->dispatches()) {
    for (const auto& workgroup : dispatch->resident) list.push_back(workgroup.get());
  }
  return list;
}

/// The debugged process has a device from its first use of the GPU until it ends or execs. What
/// the debugger asks for is kept here as well, for the times when it has none.
class VirtualGpu final : public Gpu,
                         private CallHistory,
                         private LaneForecast,
                         private HitFilters,
                         private Snapshots {
 public:
  explicit VirtualGpu(const vgpu::DriverOptions& options) : driver_(options, link_) {}
  ~VirtualGpu() override { link_.set_debugged(0); }

  void prepare_environment(Environment& environment) override {
    driver_.prepare_environment(environment);
  }

  void attach(pid_t process, GpuClient& client) override {
    if (client_ != nullptr) forget_process();
    client_ = &client;
    loader_.emplace(client, [this](std::vector<AddressRange> code) {
      paused([&](Access& device) { device->set_runtime_code(std::move(code)); });
    });
    link_.set_debugged(process);
    follow_device();
  }

  void detach() override {
    forget_process();
    link_.set_debugged(0);
  }

  void host_libraries_changed() override {
    if (loader_) loader_->host_libraries_changed();
  }

  int event_fd() const override { return link_.event_fd(); }

  std::vector<WaveStop> poll() override {
    link_.clear_event_fd();
    follow_device();
    serve_starting_runtimes();
    return collect<WaveStop>([](Access& device, std::vector<WaveStop>& stops) {
      for (const vgpu::WaveEvent& event : device->take_events()) stops.push_back(describe(event));
    });
  }

  WatchEvents poll_watches() override {
    WatchEvents events;
    if (!process_) return events;
    const Access device = access();
    const vgpu::WatchEvents news = device->take_watch_events();
    for (const uint64_t id : news.ended) events.ended.push_back(WatchId{id});
    for (const vgpu::WatchEvents::Transfer& transfer : news.transfers) {
      if (is_code_upload(transfer, machine().memory, loader_->loaded())) {
        device->resume_queue(transfer.queue);
      } else {
        events.transfers.push_back(describe(transfer, machine().memory));
      }
    }
    return events;
  }

  void hold() override {
    ++wishes_.holds;
    if (process_) access().hold();
  }

  void release() override {
    invariant(wishes_.holds != 0, "a release follows a hold");
    --wishes_.holds;
    if (process_) access().release();
  }

  void confine(std::span<const WaveId> waves) override {
    std::ranges::transform(waves, wishes_.confinement.emplace(waves.size()).begin(), number_of);
    paused([&](Access& device) { device->set_confinement(wishes_.confinement); });
  }

  void end_confinement() override {
    if (!std::exchange(wishes_.confinement, std::nullopt)) return;
    paused([](Access& device) { device->set_confinement(std::nullopt); });
  }

  void hold_launches(bool held) override {
    if (std::exchange(wishes_.holds_launches, held) == held) return;
    paused([&](Access& device) { device->hold_launches(held); });
  }

  std::vector<Agent> agents() override {
    return collect<Agent>([&](Access&, auto& list) {
      for (unsigned gpu = 0; gpu < driver_.gpus(); ++gpu)
        list.push_back(describe(machine().arch, gpu));
    });
  }

  std::vector<Queue> queues() override {
    return collect<Queue>([](Access& device, auto& list) {
      for (const vgpu::QueueStatus& queue : device->queues()) list.push_back(describe(queue));
    });
  }

  std::vector<Dispatch> dispatches() override {
    return collect<Dispatch>([&](Access& device, auto& list) {
      for (const auto* dispatch : past() != nullptr ? past()->dispatches() : device->dispatches()) {
        list.push_back(describe(*dispatch));
      }
    });
  }

  std::vector<Wave> waves() override {
    return collect<Wave>([&](Access& device, auto& list) {
      for (const vgpu::Workgroup* workgroup :
           past() != nullptr ? past()->workgroups() : live_workgroups(device)) {
        for (unsigned i = 0; i < workgroup->waves.size(); ++i) {
          if (workgroup->waves[i].standing != Standing::Gone)
            list.push_back(describe(*workgroup, i));
        }
      }
    });
  }

  std::optional<Wave> find_wave(WaveId wave) override {
    if (!process_) return std::nullopt;
    const Access device = access();
    const std::optional<vgpu::WaveHandle> handle = find_shown(device, wave);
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
    const bool has_end = motion.step || !motion.destinations.empty();
    const auto course = has_end ? std::make_shared<Motion>(motion) : nullptr;
    Access device = access();
    for (const WaveId wave : waves) {
      if (const auto handle = find_between_turns(device, wave)) device->resume(*handle, course);
    }
  }

  void carry_on(std::span<const WaveId> waves) override {
    if (!process_) return;
    Access device = access();
    for (const WaveId wave : waves) {
      if (const auto handle = find_between_turns(device, wave)) device->carry_on(*handle);
    }
  }

  std::vector<WaveId> stop(std::span<const WaveId> waves) override {
    std::vector<WaveId> stopped;
    paused([&](Access& device) {
      for (const WaveId wave : waves) {
        const std::optional<vgpu::WaveHandle> handle = device->find_wave(number_of(wave));
        if (!handle || handle->wave().standing != Standing::Live) continue;
        handle->workgroup->prepare();
        handle->wave().standing = Standing::Stopped;
        stopped.push_back(wave);
      }
    });
    return stopped;
  }

  bool is_halted(WaveId wave) override {
    if (!process_) return false;
    const Access device = access();
    const std::optional<vgpu::WaveHandle> handle = find_shown(device, wave);
    return handle && stands_still(*handle);
  }

  void deliver_exception(WaveId wave) override {
    if (!process_) return;
    const Access device = access();
    const std::optional<vgpu::WaveHandle> handle = device->find_wave(number_of(wave));
    if (handle && handle->wave().standing == Standing::Stopped && handle->wave().event) {
      device->deliver_exception(*handle);
    }
  }

  bool waits_at_barrier(WaveId wave) override {
    if (!process_ || recording_.is_in_past()) return false;
    Access device = access();
    const std::optional<vgpu::WaveHandle> handle = find_between_turns(device, wave);
    return handle && handle->wave().phase == vgpu::ResidentWave::Phase::AtBarrier;
  }

  void insert_breakpoint(uint64_t address) override {
    wishes_.breakpoints.insert(address);
    recording_.breakpoints_changed();
    paused([&](Access&) { machine().code.insert_breakpoint(address); });
  }

  void remove_breakpoint(uint64_t address) override {
    wishes_.breakpoints.erase(address);
    recording_.breakpoints_changed();
    if (process_) machine().code.remove_breakpoint(address);
  }

  void set_watches(std::span<const Watch> watches) override {
    wishes_.watches.assign(watches.begin(), watches.end());
    paused([&](Access& device) { device->set_watches(device_watches(device, watches)); });
  }

  std::optional<WaveStop> complete_access(WaveId wave) override {
    if (!process_) return std::nullopt;
    Access device = access();
    const std::optional<vgpu::WaveHandle> handle = find_between_turns(device, wave);
    if (!handle) return std::nullopt;
    const std::optional<vgpu::WaveEvent>& event = handle->wave().event;
    if (!event || event->kind != vgpu::WaveEventKind::Watch) return std::nullopt;
    vgpu::TurnRunner(machine()).complete_access(*handle->workgroup, handle->index);
    return event ? std::optional(describe(*event)) : std::nullopt;
  }

  void resume_queue(QueueId queue) override {
    if (process_) access()->resume_queue(static_cast<uint64_t>(queue));
  }

  uint64_t host_address_of(uint64_t address) override {
    return process_ ? machine().memory.host_address_of(address) : address;
  }

  bool is_precise() const override { return true; }
  bool set_precise_memory(bool) override { return true; }

  std::optional<Bytes> read_register(WaveId wave, RegisterId id) override {
    return with_halted(wave, [&](auto handle) { return handle.wave().state.read_register(id); });
  }

  void write_register(WaveId wave, RegisterId id, ByteView value) override {
    with_halted(wave, [&](auto handle) {
      recording_.before_edit(*handle.workgroup);
      write_wave_register(machine(), handle, id, value);
    });
  }

  size_t read_memory(WaveId wave, unsigned lane, Address address, ByteSpan out) override {
    if (address.space == AddressSpace::Global) return read_global(address.offset, out);
    return with_halted(wave, [&](auto handle) {
      return WaveMemory(shown_machine(), handle, lane).read(address, out);
    });
  }

  size_t write_memory(WaveId wave, unsigned lane, Address address, ByteView data) override {
    if (is_global(address)) return write_global(address.offset, data);
    return with_halted(wave, [&](auto handle) {
      recording_.before_edit(*handle.workgroup);
      return WaveMemory(machine(), handle, lane).write(address, data);
    });
  }

  size_t read_global(uint64_t address, ByteSpan out) override {
    if (!recording_.is_in_past()) return process_ ? machine().memory.read(address, out) : 0;
    const Access keeps_history_still = access();
    return shown_machine().memory.read(address, out);
  }

  size_t write_global(uint64_t address, ByteView data) override {
    if (!process_) return 0;
    const Access keeps_memory_mapped = access();
    return recording_.write_global(address, data);
  }

  CallHistory* call_history() override { return this; }
  LaneForecast* lane_forecast() override { return this; }
  HitFilters* hit_filters() override { return this; }
  Checks* checks() override { return &checks_; }
  Snapshots* snapshots() override { return this; }
  Recording* recording() override { return &recording_; }

 private:
  struct Wishes {
    unsigned holds = 0;
    bool holds_launches = false;
    std::optional<std::vector<uint64_t>> confinement;
    std::set<uint64_t> breakpoints;
    std::vector<Watch> watches;
    HitFilters::BySite filters;
  };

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
      vgpu::Forecast forecast(shown_machine(), handle.wave().state, handle.workgroup->lds);
      std::map<unsigned, std::vector<uint64_t>> paths;
      for_each_lane(lanes, [&](unsigned lane) { paths[lane] = forecast.path_of(lane); });
      return paths;
    });
  }

  GpuSnapshot snapshot() override { return process_ ? snapshot_of(*process_) : GpuSnapshot{}; }

  void set_filters(HitFilters::BySite filters) override {
    if (filters == wishes_.filters) return;
    wishes_.filters = std::move(filters);
    recording_.breakpoints_changed();
    paused([&](Access& device) { install_filters(device); });
  }

  void install_filters(Access& device) {
    device->set_breakpoint_filter(make_breakpoint_filter(machine(), wishes_.filters));
  }

  Access access() { return process_->device->access(); }
  vgpu::Machine& machine() { return process_->device->machine(); }

  // Under the device's lock.
  vgpu::record::Replay* past() { return recording_.past_device(); }
  vgpu::Machine& shown_machine() { return past() != nullptr ? past()->machine() : machine(); }
  std::optional<vgpu::WaveHandle> find_shown(const Access& device, WaveId wave) {
    return past() != nullptr ? past()->find_wave(number_of(wave))
                             : device->find_wave(number_of(wave));
  }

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

  /// Makes a change while no turn or copy is under way, if there is a device.
  template <class Change>
  void paused(Change change) {
    if (!process_) return;
    Access device = access();
    device.pause();
    change(device);
  }

  bool stands_still(vgpu::WaveHandle handle) const {
    return wishes_.holds != 0 || handle.wave().standing != Standing::Live ||
           handle.workgroup->is_barred(handle.index);
  }

  template <class Use>
  std::invoke_result_t<Use, vgpu::WaveHandle> with_halted(WaveId wave, Use use) {
    if (!process_) fail("The wave has ended.");
    Access device = access();
    std::optional<vgpu::WaveHandle> handle = find_shown(device, wave);
    if (handle && past() == nullptr && handle->wave().standing == Standing::Live &&
        stands_still(*handle)) {
      handle = find_between_turns(device, wave);
      if (handle) handle->workgroup->prepare();
    }
    if (!handle) fail("The wave has ended.");
    if (!stands_still(*handle)) fail("The wave is running.");
    return use(*handle);
  }

  void serve_starting_runtimes() {
    while (const std::optional<DriverLink::Start> start = link_.first_start()) {
      follow_device();
      if (start->process != process_ && !start->was_offered) {
        link_.wake();
        return client_->other_process_starts(start->process->pid);
      }
      const ScopeExit finish([&] { link_.finish_start(*start); });
      if (start->process == process_) loader_->runtime_starting(process_->r_debug);
    }
  }

  void follow_device() {
    const std::shared_ptr<vgpu::Process> current = link_.debugged();
    if (current == process_) return;
    if (process_) loader_->forget();
    recording_.set_device(current ? &*current->device : nullptr);
    process_ = current;
    paused([&](Access& device) {
      device->begin_debugging([this] { link_.wake(); });
      for (const uint64_t address : wishes_.breakpoints) machine().code.insert_breakpoint(address);
      for (unsigned i = 0; i < wishes_.holds; ++i) device.hold();
      install_filters(device);
      device->hold_launches(wishes_.holds_launches);
      device->set_confinement(wishes_.confinement);
      device->set_watches(device_watches(device, wishes_.watches));
    });
    checks_.set_process(process_.get(), client_);
  }

  void forget_process() {
    checks_.end();
    recording_.set_recording(false);
    recording_.set_device(nullptr);
    paused([&](Access& device) {
      for (const uint64_t address : wishes_.breakpoints) machine().code.remove_breakpoint(address);
      for (unsigned i = 0; i < wishes_.holds; ++i) device.release();
      device->end_debugging();
    });
    process_.reset();
    wishes_ = {};
    loader_.reset();
    client_ = nullptr;
  }

  DriverLink link_;
  vgpu::Driver driver_;
  GpuClient* client_ = nullptr;
  std::optional<LoaderHook> loader_;
  std::shared_ptr<vgpu::Process> process_;
  Wishes wishes_;
  VirtualChecks checks_{[this] { link_.wake(); }};
  VirtualRecording recording_{
      {wishes_.breakpoints, wishes_.filters, wishes_.watches, checks_.catches_nans()}};
};

}  // namespace

std::unique_ptr<Gpu> make_virtual_gpu(const vgpu::DriverOptions& options) {
  return std::make_unique<VirtualGpu>(options);
}

}  // namespace wavestep::target
