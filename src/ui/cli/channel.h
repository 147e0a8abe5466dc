#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace wavestep::cli {

class Shell;

/// A protocol through which an editor gives commands, in place of the prompt or beside it.
class Channel {
 public:
  virtual ~Channel() = default;

  /// Serves the editor and the program until `fd` is readable, as `cli::serve_until_readable` does.
  /// With -1 that is until it throws `QuitRequest`.
  virtual void serve_until_readable(int fd, const std::function<void()>& redraw) = 0;
};

/// `interpreter` is GDB's name for the protocol. `terminal` is empty for the standard streams.
using ChannelOpener = std::function<std::unique_ptr<Channel>(Shell&, std::string_view interpreter,
                                                             const std::string& terminal)>;

}  // namespace wavestep::cli
