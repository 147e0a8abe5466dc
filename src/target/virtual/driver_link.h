#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "support/unique_fd.h"
#include "vgpu/driver/driver.h"

namespace wavestep::target {

/// Carries news of processes from the driver's threads to the debugger's.
class DriverLink final : public vgpu::DriverObserver {
 public:
  /// A process whose runtime is starting. Its request is not answered until `finish_start`.
  struct Start {
    std::shared_ptr<vgpu::Process> process;
    bool was_offered = false;  ///< The debugger has heard of it as another's.
  };

  DriverLink();

  /// Zero for none, which also lets all waiting processes go.
  void set_debugged(pid_t process);
  /// The debugged process, from the start of its runtime until it ends or execs.
  std::shared_ptr<vgpu::Process> debugged();

  /// Readable from `wake` until `clear_event_fd`.
  int event_fd() const { return event_fd_.get(); }
  void wake() const;
  void clear_event_fd() const;

  /// The oldest, which is then marked as offered.
  std::optional<Start> first_start();
  void finish_start(const Start& start);

  vgpu::WaveListener listener_for(vgpu::Process& process) override;
  void runtime_starting(const std::shared_ptr<vgpu::Process>& process) override;
  void process_gone(const std::shared_ptr<vgpu::Process>& process) override;

 private:
  UniqueFd event_fd_;

  std::mutex mutex_;
  std::condition_variable progress_;
  pid_t debugged_ = 0;
  std::map<pid_t, std::shared_ptr<vgpu::Process>> started_;
  std::map<pid_t, std::shared_ptr<vgpu::IdCounters>> ids_;
  std::deque<Start> starts_;
};

}  // namespace wavestep::target
