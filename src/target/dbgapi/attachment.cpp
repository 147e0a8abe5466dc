#include "target/dbgapi/attachment.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "support/scope_exit.h"

namespace wavestep::target::dbgapi {

using abi::Status;

Attachment::Attachment(const Library& library, Platform& platform, pid_t process, GpuClient& client,
                       std::function<void()> on_load)
    : library_(library),
      platform_(platform),
      pid_(process),
      client_(client),
      on_load_(std::move(on_load)),
      memory_(open(strfmt("/proc/{}/mem", process).c_str(), O_RDWR | O_CLOEXEC)) {
  LibraryClient* const self = this;
  if (api().process_attach(self, &id_) != Status::Success) {
    pass_on_warnings();
    client_.warn(
        "The driver refuses to debug this process's GPU, so only its host threads can be debugged. "
        "See \"wavestep doctor\".");
    pid_.reset();
    library_.check(api().process_attach(self, &id_));
  }
  notifier_ = library_.get<int>(id_, abi::ProcessInfo::Notifier);
}

Attachment::~Attachment() { api().process_detach(id_); }

std::optional<WaveId> Attachment::next_wave_event() {
  using enum abi::EventKind;
  for (;;) {
    abi::EventId event{};
    abi::EventKind kind{};
    library_.check(api().process_next_pending_event(id_, &event, &kind));
    if (kind == None) return std::nullopt;
    const ScopeExit done([&] { api().event_processed(event); });
    if (kind == WaveStop || kind == WaveCommandTerminated) {
      const auto wave = library_.get<WaveId>(event, abi::EventInfo::Wave);
      // A host that runs may have made a queue since the others were suspended.
      if (suspended_waves_ && !std::ranges::binary_search(*suspended_waves_, wave)) {
        suspended_waves_.reset();
      }
      return wave;
    }
    if (kind == Runtime) {
      on_runtime(library_.get<abi::RuntimeState>(event, abi::EventInfo::RuntimeState));
    }
  }
}

void Attachment::on_runtime(abi::RuntimeState state) {
  if (has_runtime_) ++runtimes_ended_;
  has_runtime_ = state == abi::RuntimeState::LoadedSuccess;
  if (state == abi::RuntimeState::LoadedErrorRestriction) {
    pass_on_warnings();
    client_.warn(
        strfmt("amd-dbgapi {} cannot debug the GPU under this program's ROCm runtime. Set "
               "ROCM_PATH to the ROCm that the program uses.",
               library_.version()));
  }
}

void Attachment::pass_on_warnings() {
  for (const std::string& message : Library::take_messages()) {
    client_.warn(strfmt("amd-dbgapi: {}", message));
  }
}

void Attachment::keep_suspended() {
  if (std::exchange(keeps_suspended_, true)) return;
  library_.check(api().process_set_progress(id_, abi::Progress::NoForward));
}

const std::vector<WaveId>& Attachment::suspend_queues() {
  keep_suspended();
  if (!suspended_waves_) suspended_waves_ = list(api().process_wave_list);
  return *suspended_waves_;
}

void Attachment::resume_queues() {
  suspended_waves_.reset();
  if (!std::exchange(keeps_suspended_, false)) return;
  library_.check(api().process_set_progress(id_, abi::Progress::Normal));
}

// The library writes its copies back only as it resumes a queue. With no wave to run and none
// allowed to start, it leaves the hardware's queue suspended meanwhile.
void Attachment::write_back() {
  library_.check(api().process_set_wave_creation(id_, abi::WaveCreation::Stop));
  resume_queues();
  suspend_queues();
  library_.check(api().process_set_wave_creation(id_, abi::WaveCreation::Normal));
}

size_t Attachment::moved(Status status, uint64_t count) const {
  if (status == Status::ErrorMemoryAccess || status == Status::ErrorMemoryUnavailable ||
      status == Status::ErrorProcessExited) {
    return 0;
  }
  library_.check(status);
  return count;
}

size_t Attachment::read(uint64_t address, ByteSpan out, abi::AddressSpaceId space, WaveId wave,
                        uint32_t lane) const {
  if (out.empty()) return 0;
  uint64_t count = out.size();
  const Status status = api().read_memory(id_, wave, lane, space, address, &count, out.data());
  return moved(status, count);
}

size_t Attachment::write(uint64_t address, ByteView data, abi::AddressSpaceId space, WaveId wave,
                         uint32_t lane) const {
  if (data.empty()) return 0;
  uint64_t count = data.size();
  const Status status = api().write_memory(id_, wave, lane, space, address, &count, data.data());
  return moved(status, count);
}

bool Attachment::insert_breakpoint(uint64_t address, abi::BreakpointId id) try {
  if (takes_hooks_) add_hook(id, address);
  breakpoints_[id] = address;
  return true;
} catch (const Error&) {
  return false;  // The library says so.
}

void Attachment::remove_breakpoint(abi::BreakpointId id) { breakpoints_.erase(id); }

void Attachment::start_hooks() {
  if (std::exchange(takes_hooks_, true)) return;
  for (const auto& [breakpoint, address] : breakpoints_) add_hook(breakpoint, address);
}

// The library asks for the thread to be halted until its events have been dealt with. That is done
// within the hook's private stop, so the thread needs no name and the user never sees it halt.
void Attachment::add_hook(abi::BreakpointId breakpoint, uint64_t address) {
  client_.add_host_hook(address, [this, breakpoint] {
    if (!breakpoints_.contains(breakpoint)) return;
    auto action = abi::BreakpointAction::Halt;
    library_.check(api().report_breakpoint_hit(breakpoint, this, &action));
    if (action == abi::BreakpointAction::Halt) on_load_();
  });
}

ssize_t Attachment::transfer(uint64_t address, size_t size, void* to, const void* from) {
  if (to != nullptr) return pread(memory_.get(), to, size, static_cast<off_t>(address));
  return platform_.write_memory(pid_.value_or(0), memory_.get(), address,
                                {static_cast<const std::byte*>(from), size});
}

}  // namespace wavestep::target::dbgapi
