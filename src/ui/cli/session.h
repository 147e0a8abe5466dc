#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/debugger.h"
#include "ui/cli/channel.h"

namespace wavestep::cli {

struct SessionOptions {
  /// One `-ex` or `-x`.
  struct Script {
    bool is_file = false;
    std::string text;
  };

  std::optional<std::string> program;
  std::vector<std::string> arguments;
  std::optional<std::string> process;  ///< To attach to.
  std::vector<std::string> cores;      ///< One, or the host's and the GPU's.
  std::vector<Script> early_scripts;   ///< Run before the program is read.
  std::vector<Script> scripts;
  std::string banner;       ///< Empty for none.
  std::string terminal;     ///< For the program. Empty for the debugger's own.
  std::string interpreter;  ///< The protocol that takes the place of the prompt, if one does.
  ChannelOpener open_channel;
  bool is_batch = false;
  bool reads_init_file = true;
};

/// The command-line debugger, from start to end. Gives the exit status.
int run_session(const SessionOptions& options, engine::Backends backends);

}  // namespace wavestep::cli
