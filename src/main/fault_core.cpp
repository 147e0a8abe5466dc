#include "main/fault_core.h"

#include <unistd.h>

#include <bit>
#include <cstdio>
#include <filesystem>
#include <future>

#include "engine/launches/fault_report.h"
#include "support/error.h"
#include "support/scope_exit.h"
#include "target/core/core.h"
#include "target/ptrace/launch.h"
#include "target/virtual/descriptions.h"
#include "target/virtual/snapshot.h"

namespace wavestep {
namespace {

target::CoreRemarks focus_on(pid_t process, const vgpu::WaveEvent& event,
                             const vgpu::WaveState& wave) {
  const engine::Fault fault{.stop = target::describe(event),
                            .active_lanes = wave.exec(),
                            .calling_lanes = wave.calls.empty() ? 0 : wave.calls.back().exec};
  const unsigned lane = fault.lanes() != 0 ? std::countr_zero(fault.lanes()) : 0;
  return {process, fault.stop.wave, lane};
}

void write(const std::string& path, target::Host& host, vgpu::Process& process,
           const target::CoreRemarks& focus) {
  vgpu::Device& device = *process.device;
  device.access().hold();
  const ScopeExit release([&] { device.access().release(); });
  const auto name_of = [&](target::WaveId id) -> std::optional<target::WaveName> {
    const vgpu::Device::Access access = device.access();
    const std::optional<vgpu::WaveHandle> wave = access->find_wave(static_cast<uint64_t>(id));
    if (!wave) return std::nullopt;
    return target::WaveName::of(target::describe(*wave->workgroup, wave->index),
                                target::describe(*wave->workgroup->dispatch));
  };
  const auto read = std::bind_front(&vgpu::MemoryMap::read, &device.machine().memory);
  target::write_core_of(path, host, {target::snapshot_of(process), read, name_of}, focus);
}

}  // namespace

FaultCore::FaultCore(std::string path) : path_(std::move(path)) {
  const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) != 0)
    fail_with_errno(strfmt("Cannot write the core file {}", path_));
}

void FaultCore::begin(vgpu::Process& process, const vgpu::WaveEvent& event, vgpu::WaveHandle wave) {
  const std::lock_guard lock(mutex_);
  if (process_ != nullptr) return;
  process_ = &process;
  std::promise<void> tried;
  const std::future<void> is_stopped = tried.get_future();
  // Only the thread that has attached may use ptrace.
  writer_ = std::jthread([this, &process, tried = std::move(tried),
                          focus = focus_on(process.pid, event, wave.wave().state)]() mutable {
    try {
      std::unique_ptr<target::Host> host;
      {
        const ScopeExit answer([&] { tried.set_value(); });
        host = target::attach_traced(process.pid);
      }
      write(path_, *host, process, focus);
      std::fprintf(stderr, "wavestep: saved the core file %s.\n", path_.c_str());
    } catch (const Error& error) {
      std::fprintf(stderr, "wavestep: no core file was saved. %s\n", error.what());
    }
  });
  is_stopped.wait();
}

void FaultCore::finish(const vgpu::Process& process) {
  const std::lock_guard lock(mutex_);
  if (process_ == &process && writer_.joinable()) writer_.join();
}

}  // namespace wavestep
