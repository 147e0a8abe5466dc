#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "support/unique_fd.h"
#include "vgpu/driver/driver.h"

namespace wavestep::target {

/// Carries news of the debugged process from the driver's threads to the debugger's.
class DriverLink final : public vgpu::DriverObserver {
 public:
  struct Notice {
    enum class Kind { Connected, RuntimeStarting, Gone };

    Kind kind{};
    std::shared_ptr<vgpu::Process> process;
  };

  DriverLink();

  void attach(pid_t process) { debugged_ = process; }
  /// Lets every driver thread go, now and from now on.
  void close();

  /// Readable from a notice or a wave's event until `clear_event_fd`.
  int event_fd() const { return event_fd_.get(); }
  void clear_event_fd();

  /// The process's request is not answered until the notice that it caused is finished.
  std::optional<Notice> first_notice();
  void finish_notice();

  vgpu::WaveListener listener_for(vgpu::Process& process) override;
  void process_connected(const std::shared_ptr<vgpu::Process>& process) override;
  void runtime_starting(const std::shared_ptr<vgpu::Process>& process) override;
  void process_gone(const std::shared_ptr<vgpu::Process>& process) override;

 private:
  void post(Notice notice, bool wait);

  UniqueFd event_fd_;
  std::atomic<pid_t> debugged_ = 0;
  const std::shared_ptr<vgpu::IdCounters> ids_ = std::make_shared<vgpu::IdCounters>();

  std::mutex mutex_;
  std::condition_variable progress_;
  std::deque<Notice> notices_;
  uint64_t finished_ = 0;
  bool is_closed_ = false;
};

}  // namespace wavestep::target
