#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ui/cli/interrupts.h"
#include "ui/cli/shell.h"
#include "ui/dap/breakpoint_list.h"
#include "ui/dap/client.h"
#include "ui/dap/handles.h"
#include "ui/dap/outbox.h"
#include "ui/dap/server.h"
#include "ui/dap/stop_teller.h"

namespace wavestep::dap {

/// The program has to stand still for this request. The protocol has a word for that.
class NotStopped : public Error {
 public:
  NotStopped() : Error("The program is running. Pause it first.") {}
};

/// What a data breakpoint would watch. Its `dataId` counts these from 1.
struct WatchOffer {
  std::string expression;
  bool by_location = false;
  int frame_id = 0;                ///< Zero for none.
  std::string lasting_expression;  ///< For once that frame is no more. Empty if there is none.
};

/// All that requests share. The debugger comes with `launch` or `attach`, which choose its GPU.
class Session {
 public:
  /// How far the client has come with setting up.
  struct Setup {
    bool is_initialized = false;
    bool is_configured = false;
    /// Sets the program going, or shows where it stands, once the client has configured it.
    std::function<void()> start;
    bool is_without_debugging = false;
    std::string checks;              ///< The configuration's, as for `set check`. Empty for none.
    bool stops_at_findings = false;  ///< The exception filter.
    bool is_over = false;
  };

  Session(Outbox& outbox, GpuChooser choose_gpu);

  Outbox& outbox() { return outbox_; }
  Client& client() { return client_; }
  Setup& setup() { return setup_; }
  StopTeller& stops() { return stops_; }
  BreakpointList& breakpoints() { return breakpoints_; }
  Handles<FrameName>& frames() { return frames_; }
  Handles<Branch>& branches() { return branches_; }
  Handles<WatchOffer>& watch_offers() { return watch_offers_; }
  /// The frame that the client last gave the console.
  int& console_frame() { return console_frame_; }

  /// Gives a sentence on which GPU that is.
  std::string make_debugger(const GpuFlags& flags, const std::optional<std::string>& program);
  void drop_debugger();
  bool has_debugger() const { return shell_ != nullptr; }
  /// These two throw before `launch` or `attach`.
  cli::Shell& shell();
  engine::Debugger& debugger() { return shell().debugger(); }
  bool has_process() { return has_debugger() && debugger().is_running(); }
  bool is_anything_running() { return has_process() && debugger().control().is_anything_running(); }
  bool is_non_stop() { return debugger().control_settings().is_non_stop; }

  /// Throws if there is none.
  engine::KnownThread thread(int id);
  /// That of the request's `frameId`, or else the global scope.
  FrameName frame_of(const Arguments& arguments);
  /// Throws `NotStopped`.
  engine::View view(const FrameName& frame);

  /// Runs a command of the prompt's for its effect, and lets only its warnings through.
  void execute_quietly(const std::string& command);
  /// Tells the client that values which it shows may have changed.
  void values_changed();

  void after_response(std::function<void()> action) { sequels_.push_back(std::move(action)); }
  std::vector<std::function<void()>> take_sequels() { return std::exchange(sequels_, {}); }

 private:
  Outbox& outbox_;
  GpuChooser choose_gpu_;
  Client client_;
  Setup setup_;
  StopTeller stops_{*this};
  BreakpointList breakpoints_{*this};
  Handles<FrameName> frames_;
  Handles<Branch> branches_;
  Handles<WatchOffer> watch_offers_;
  int console_frame_ = 0;
  std::vector<std::function<void()>> sequels_;
  std::unique_ptr<cli::Shell> shell_;
  std::optional<cli::InterruptHandlers> signal_handlers_;
};

}  // namespace wavestep::dap
