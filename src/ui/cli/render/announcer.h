#pragma once

#include "engine/observer.h"
#include "ui/cli/settings.h"

namespace wavestep::cli {

/// Prints what happens while the program runs.
class Announcer final : public engine::Observer {
 public:
  explicit Announcer(const Settings& settings) : settings_(settings) {}

  void host_thread_started(const engine::KnownThread& thread) override;
  void host_thread_exited(const engine::KnownThread& thread) override;
  void child_released(pid_t child, bool is_vfork) override;
  void followed_process_ended(const engine::Stop& end) override;
  void signal_passed(const engine::KnownThread& thread, int signal) override;
  void notice(std::string_view text) override;
  void warning(std::string_view text) override;
  void output(std::string_view text) override;

 private:
  const Settings& settings_;
};

}  // namespace wavestep::cli
