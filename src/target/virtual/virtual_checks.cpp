#include "target/virtual/virtual_checks.h"

#include "target/gpu.h"
#include "target/virtual/checking.h"
#include "target/virtual/descriptions.h"
#include "vgpu/provenance/nan_watch.h"
#include "wire/memory_note.h"

namespace wavestep::target {

void VirtualChecks::set_process(vgpu::Process* process, GpuClient* client) {
  process_ = process;
  client_ = client;
  has_hook_ = false;
  nan_watch_.reset();
  if (make_client_) install_checks();
  if (catches_nans_) install_nan_watch();
}

void VirtualChecks::end() {
  if (make_client_) set_checks({});
  catch_nans(false);
  set_process(nullptr, nullptr);
}

void VirtualChecks::set_checks(ClientMaker make_client) {
  make_client_ = std::move(make_client);
  install_checks();
}

void VirtualChecks::install_checks() {
  if (process_ == nullptr) return;
  if (!make_client_) return target::set_checks(*process_, nullptr);
  install_hook();
  const auto tell = [wake = wake_, &control = process_->control] {
    ++control.findings;
    wake();
  };
  target::set_checks(*process_, make_client_(describe(*process_), tell));
}

// It needs no action: the engine looks for findings when a thread comes there.
void VirtualChecks::install_hook() {
  if (std::exchange(has_hook_, true)) return;
  if (const auto hook = client_->find_host_symbol(wire::kFindingHookSymbol))
    client_->add_host_hook(*hook, [] {});
}

void VirtualChecks::catch_nans(bool is_on) {
  if (std::exchange(catches_nans_, is_on) != is_on) install_nan_watch();
}

void VirtualChecks::install_nan_watch() {
  if (process_ == nullptr) return;
  vgpu::Machine& machine = process_->device->machine();
  nan_watch_ = catches_nans_ ? std::make_shared<vgpu::provenance::NanWatch>(machine) : nullptr;
  const vgpu::Device::Access no_turns = process_->device->pause();
  machine.lookout = nan_watch_;
}

std::optional<findings::MadeNan> VirtualChecks::take_nan(WaveId wave) {
  return nan_watch_ ? nan_watch_->take(static_cast<uint64_t>(wave)) : std::nullopt;
}

}  // namespace wavestep::target
