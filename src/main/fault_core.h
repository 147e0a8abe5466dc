#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "vgpu/driver/process.h"

namespace wavestep {

/// `wavestep run --core`: writes a core file at the first fault of a kernel. Only then is the
/// program traced, for as long as the writing takes.
class FaultCore {
 public:
  /// Throws if the file's folder is missing or closed to writing.
  explicit FaultCore(std::string path);

  /// Under the device's lock, before the runtime hears of the fault. The runtime would end the
  /// process, so this returns when that is stopped. Another thread then writes, and says how it
  /// went.
  void begin(vgpu::Process& process, const vgpu::WaveEvent& event, vgpu::WaveHandle wave);
  /// Returns when nothing uses the process any more.
  void finish(const vgpu::Process& process);

 private:
  const std::string path_;
  std::mutex mutex_;
  const vgpu::Process* process_ = nullptr;
  std::jthread writer_;
};

}  // namespace wavestep
