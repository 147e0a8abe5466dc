#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ui/cli/channel.h"

namespace wavestep::mi {

/// Speaks GDB/MI for a shell. It is a `cli::ChannelOpener`.
std::unique_ptr<cli::Channel> connect(cli::Shell& shell, std::string_view interpreter,
                                      const std::string& terminal);

}  // namespace wavestep::mi
