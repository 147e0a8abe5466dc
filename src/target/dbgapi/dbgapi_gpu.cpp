#include "target/dbgapi/dbgapi_gpu.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "support/scope_exit.h"
#include "target/dbgapi/driver_state.h"
#include "target/dbgapi/pilot.h"
#include "target/dbgapi/wakeups.h"
#include "target/snapshots.h"
#include "wire/announcement.h"

namespace wavestep::target::dbgapi {
namespace {

/// All that ends with a process, or with its image at an exec.
struct Debuggee {
  Debuggee(const Library& library, Platform& platform, pid_t id, GpuClient& client,
           std::function<void()> on_load)
      : process(library, platform, id, client, std::move(on_load)),
        inventory(process, client),
        pins(client),
        memory(process, inventory, pins, id) {}

  Attachment process;
  Inventory inventory;
  Pins pins;
  Memory memory;
  Watches watches{process, inventory, memory, pins};
  Transfers transfers{inventory, watches};
  Pilot pilot{process, inventory, memory, watches, transfers};
  WatchEvents watch_events;
};

/// Each request is a *batch*: queues are suspended when the first thing needs it, and resumed once,
/// after the waves have been set going. A hold is a batch that stays open. So is a `poll` that
/// gives stops, until the next, so that the debugger's answers to them all share its suspension.
class DbgapiGpu final : public Gpu, private HitFilters, private Snapshots {
 public:
  explicit DbgapiGpu(std::unique_ptr<Platform> platform)
      : platform_(std::move(platform)),
        library_(Library::open()),
        connection_(platform_->connect(library_->handle())) {}
  ~DbgapiGpu() override { let_go(); }

  void prepare_environment(Environment& environment) override {
    platform_->prepare_environment(environment);
    // Watch registers see the kernels that the runtime then copies with, and no DMA engine.
    environment.try_emplace("HSA_ENABLE_SDMA", "0");
    environment[wire::kAnnounceVariable] = '1';
  }

  void attach(pid_t process, GpuClient& client) override {
    let_go();
    pid_ = process;
    client_ = &client;
    image_replaced();
  }

  void image_replaced() override {
    debuggee_.reset();
    debuggee_.emplace(*library_, *platform_, pid_, *client_,
                      [this] { batch([&] { follow_code(); }); });
    wakeups_.listen_to(process().notifier());
    debuggee_->watches.want_precision(wants_precision_);
    if (holds_ != 0) pilot().survey();
    wakeups_.wake();
  }

  void detach() override {
    let_go();
    connection_.reset();
    library_.reset();
  }

  // The driver says when the runtime starts. One that has started already has code by now.
  void host_libraries_changed() override {
    process().start_hooks();
    batch([&] { follow_code(); });
    follow_pins();
  }

  int event_fd() const override { return wakeups_.fd(); }

  std::vector<WaveStop> poll() override {
    if (!debuggee_) return {};
    debuggee_->memory.doubt_mappings();
    pilot().doubt_barriers();
    if (std::exchange(awaits_answers_, false)) end_batch();
    const Wakeups::Causes causes = wakeups_.take();
    if (!causes.has_news) return {};
    debuggee_->memory.forget_mappings();
    return batch([&] {
      process().keep_suspended();
      pilot().take_events();
      // Only with all queues suspended are all the waves known that have touched a watch.
      if (causes.is_alarm || pilot().has_watch_hits()) look_for_ends(causes.is_alarm);
      if (!process().has_runtime()) publish_code();
      debuggee_->watches.follow_runtime();
      process().pass_on_warnings();
      awaits_answers_ = pilot().has_stops();
      return pilot().take_stops();
    });
  }

  WatchEvents poll_watches() override {
    return debuggee_ ? std::exchange(debuggee_->watch_events, {}) : WatchEvents();
  }

  void hold() override {
    if (holds_++ != 0) return;
    debuggee_->memory.forget_mappings();
    pilot().doubt_barriers();
    batch([&] { pilot().survey(); });
    process().pass_on_warnings();
  }

  void release() override {
    invariant(holds_ != 0, "a release follows a hold");
    --holds_;
    end_batch();
  }

  void confine(std::span<const WaveId> waves) override {
    batch([&] { pilot().set_confinement(std::set(waves.begin(), waves.end())); });
  }
  void end_confinement() override {
    batch([&] { pilot().set_confinement(std::nullopt); });
  }
  void hold_launches(bool held) override {
    batch([&] { pilot().hold_launches(held); });
  }

  std::vector<Agent> agents() override { return inventory().agents(); }
  std::vector<Queue> queues() override {
    return batch([&] { return inventory().queues(); });
  }
  std::vector<Dispatch> dispatches() override {
    return batch([&] {
      pilot().survey();
      return inventory().dispatches();
    });
  }

  std::vector<Wave> waves() override {
    return batch([&] {
      std::vector<Wave> list;
      for (const WaveId id : pilot().survey()) {
        if (const std::optional<Wave> wave = inventory().find_wave(id)) list.push_back(*wave);
      }
      return list;
    });
  }

  std::optional<Wave> find_wave(WaveId wave) override {
    if (pilot().is_in_hand(wave)) return inventory().find_wave(wave);
    return batch([&] {
      if (inventory().find_wave(wave)) process().suspend_queues();
      return inventory().find_wave(wave);
    });
  }

  std::optional<Dispatch> find_dispatch(DispatchId dispatch) override {
    return inventory().find_dispatch(dispatch);
  }

  void resume(std::span<const WaveId> waves, const Motion& motion) override {
    batch([&] { pilot().resume(waves, motion); });
  }
  void carry_on(std::span<const WaveId> waves) override {
    batch([&] { pilot().carry_on(waves); });
  }
  std::vector<WaveId> stop(std::span<const WaveId> waves) override {
    return batch([&] { return pilot().stop(waves); });
  }
  bool is_halted(WaveId wave) override {
    return (holds_ != 0 || pilot().is_kept(wave)) && inventory().find_wave(wave);
  }
  void deliver_exception(WaveId wave) override {
    batch([&] { pilot().deliver_exception(wave); });
  }
  bool waits_at_barrier(WaveId wave) override {
    return batch([&] { return pilot().waits_at_barrier(wave); });
  }

  void insert_breakpoint(uint64_t address) override {
    batch([&] { pilot().insert_breakpoint(address); });
  }
  void remove_breakpoint(uint64_t address) override {
    batch([&] { pilot().remove_breakpoint(address); });
  }

  void set_watches(std::span<const Watch> watches) override {
    batch([&] {
      pilot().survey();
      debuggee_->watches.set(watches);
      pilot().halt_watched_waves();
      follow_pins();
    });
  }
  std::optional<std::string> watch_gap(WatchId watch) override {
    return batch([&] { return debuggee_->watches.gap(watch); });
  }
  /// All its watch stops come after the access.
  std::optional<WaveStop> complete_access(WaveId) override { return std::nullopt; }
  void resume_queue(QueueId queue) override {
    if (const auto straggler = debuggee_->transfers.finish(queue)) carry_on({&*straggler, 1});
  }
  uint64_t host_address_of(uint64_t address) override {
    return debuggee_->pins.host_address_of(address);
  }

  bool is_precise() const override { return debuggee_->watches.is_precise(); }
  bool set_precise_memory(bool wanted) override {
    wants_precision_ = wanted;
    debuggee_->watches.want_precision(wanted);
    return is_precise();
  }
  bool has_precise_arithmetic() const override { return false; }

  std::optional<Bytes> read_register(WaveId wave, RegisterId id) override {
    return with_halted(wave, [&](const HaltedWave& state) { return state.read_register(id); });
  }
  void write_register(WaveId wave, RegisterId id, ByteView value) override {
    with_halted(wave, [&](const HaltedWave& state) { state.write_register(id, value); });
  }
  size_t read_memory(WaveId wave, unsigned lane, Address address, ByteSpan out) override {
    if (address.space == AddressSpace::Global) return read_global(address.offset, out);
    return with_halted(wave, [&](const auto& state) { return state.read(lane, address, out); });
  }
  size_t write_memory(WaveId wave, unsigned lane, Address address, ByteView data) override {
    if (address.space == AddressSpace::Global) return write_global(address.offset, data);
    return with_halted(wave, [&](const auto& state) { return state.write(lane, address, data); });
  }
  size_t read_global(uint64_t address, ByteSpan out) override {
    const AddressRange range = reach(address, out.size());
    return debuggee_->memory.read(range.begin, out.first(range.size()));
  }
  size_t write_global(uint64_t address, ByteView data) override {
    const AddressRange range = reach(address, data.size());
    return debuggee_->memory.write(range.begin, data.first(range.size()));
  }

  HitFilters* hit_filters() override { return this; }
  Snapshots* snapshots() override { return this; }

 private:
  void set_filters(BySite filters) override { pilot().set_filters(std::move(filters)); }

  GpuSnapshot snapshot() override {
    invariant(holds_ != 0, "a snapshot is taken during a hold");
    if (!process().has_runtime()) return {};
    pilot().halt_all();
    process().write_back();
    const wire::RuntimeInfo runtime{
        .r_debug = client_->find_host_symbol("_amdgpu_r_debug").value_or(0),
        .runtime_state = wire::kRuntimeEnabled,
        .ttmp_setup = std::ranges::none_of(waves(), &Wave::is_stray)};
    std::vector<DeviceMemory> pinned;
    for (const AddressRange& alias : debuggee_->pins.all_aliases()) pinned.push_back({alias});
    return {.driver_state = read_driver_state(*platform_, pid_, runtime),
            .memory = std::move(pinned),
            .exceptions = pilot().exceptions()};
  }

  Attachment& process() { return debuggee_->process; }
  Inventory& inventory() { return debuggee_->inventory; }
  Pilot& pilot() { return debuggee_->pilot; }

  AddressRange reach(uint64_t address, uint64_t size) {
    return process().has_runtime() ? debuggee_->memory.reach(address, size) : AddressRange();
  }

  template <class Work>
  std::invoke_result_t<Work> batch(Work work) {
    ++depth_;
    const ScopeExit end([&] {
      --depth_;
      end_batch();
    });
    return work();
  }

  // It runs in destructors, so what goes wrong here can only be a warning.
  void end_batch() try {
    using namespace std::chrono_literals;
    if (depth_ == 0 && holds_ == 0 && !awaits_answers_) {
      pilot().start_waves();
      process().resume_queues();
      if (debuggee_->transfers.awaits_waves()) wakeups_.set_alarm(1ms);
      if (pilot().awaits_end() || debuggee_->watches.has_mortals()) wakeups_.set_alarm(20ms);
    }
    if (depth_ == 0 && (pilot().has_stops() || awaits_answers_)) wakeups_.wake();
  } catch (const Error& error) {
    client_->warn(error.what());
  }

  template <class Use>
  std::invoke_result_t<Use, const HaltedWave&> with_halted(WaveId wave, Use use) {
    if (!is_halted(wave)) fail("The wave {}.", find_wave(wave) ? "is running" : "has ended");
    return batch([&] {
      process().keep_suspended();
      return use(pilot().halted(wave));
    });
  }

  void publish_code() {
    if (inventory().publish_code_objects()) pilot().guard_kernel_entries();
  }

  void follow_code() {
    debuggee_->memory.forget_mappings();
    publish_code();
    // The library flushes the GPU's caches when it hears that the list has been dealt with.
    pilot().take_events();
  }

  void follow_pins() {
    if (debuggee_->watches.empty()) return;
    debuggee_->pins.follow([this] {
      if (debuggee_->watches.empty()) return;
      batch([&] {
        pilot().survey();
        debuggee_->watches.follow_pins();
      });
    });
  }

  void look_for_ends(bool has_waited) {
    const std::vector<WaveId>& waves = pilot().survey();
    WatchEvents& events = debuggee_->watch_events;
    std::ranges::copy(debuggee_->watches.take_ended(waves), std::back_inserter(events.ended));
    if (!has_waited || holds_ != 0) return;
    std::ranges::move(debuggee_->transfers.take_due(waves), std::back_inserter(events.transfers));
  }

  void let_go() {
    if (!debuggee_) return;
    try {
      pilot().let_go();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the process has died.
    }
    debuggee_.reset();
    holds_ = 0;
    awaits_answers_ = false;
  }

  std::unique_ptr<Platform> platform_;
  std::shared_ptr<Library> library_;
  std::shared_ptr<void> connection_;
  Wakeups wakeups_;
  pid_t pid_ = 0;
  GpuClient* client_ = nullptr;
  std::optional<Debuggee> debuggee_;
  bool wants_precision_ = false;
  unsigned holds_ = 0;
  unsigned depth_ = 0;
  bool awaits_answers_ = false;
};

}  // namespace

std::unique_ptr<Gpu> make_gpu(std::unique_ptr<Platform> platform) {
  return std::make_unique<DbgapiGpu>(std::move(platform));
}

}  // namespace wavestep::target::dbgapi
