#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>

#include "support/unique_fd.h"
#include "ui/cli/terminal/console.h"

namespace wavestep::cli {

/// Gives up if the other side has gone.
void write_all(int fd, std::string_view text);

/// Keeps standard input and output for a protocol, so that no child can read or forge a message.
///
/// While this lives, the standard streams that children inherit are /dev/null and two
/// pseudo-terminals, on which they flush each line. A thread passes on what arrives there.
class ProtocolStreams {
 public:
  /// Called on any thread, but never on two at once. It may call `write`.
  using Relay = std::function<void(Stream, std::string_view text)>;

  explicit ProtocolStreams(Relay relay);
  ProtocolStreams(const ProtocolStreams&) = delete;
  ProtocolStreams& operator=(const ProtocolStreams&) = delete;
  ~ProtocolStreams();

  int input_fd() const { return originals_[0].get(); }
  int output_fd() const { return originals_[1].get(); }
  /// Sends all of `message`, in one piece. Does nothing if the other side has gone.
  void write(std::string_view message);
  /// Relays all that children have written so far, so that it comes before the next message.
  void drain();

 private:
  void relay_until_closed();

  Relay relay_;
  std::array<UniqueFd, 3> originals_;
  std::array<UniqueFd, 2> terminals_;  ///< The master ends, by `Stream`.
  UniqueFd closing_;
  std::mutex writing_;
  std::mutex relaying_;
  std::thread thread_;
};

}  // namespace wavestep::cli
