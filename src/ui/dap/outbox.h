#pragma once

#include <array>
#include <mutex>
#include <string>
#include <string_view>

#include "ui/cli/terminal/protocol_streams.h"
#include "ui/dap/inbox.h"

namespace wavestep::dap {

/// All that goes to the client. While it lives, the standard streams belong to the protocol, and
/// what children write to theirs becomes `output` events. Bytes that are not UTF-8 become U+FFFD.
class Outbox {
 public:
  struct Refusal {
    std::string_view code;  ///< The protocol's word for it, if it has one.
    bool shows_user = false;
  };

  Outbox();

  int input_fd() const { return streams_.input_fd(); }

  /// `body` may be null. Output so far goes first.
  void respond(const Request& request, Json body);
  void refuse(const Request& request, const std::string& reason, Refusal refusal);
  void event(std::string_view name, Json body = {});

  /// The debugger's own text. It is gathered, since a logpoint prints once for each lane.
  void print(std::string_view text);
  /// For what the user must not miss.
  void alert(const std::string& sentence);
  void flush();
  /// The program has ended, so no character that it began will be finished.
  void flush_program_output();

 private:
  void relay(cli::Stream stream, std::string_view bytes);
  void send_output(std::string_view category, const std::string& text);
  void send(Json message);

  std::string printed_;
  std::recursive_mutex mutex_;
  int last_seq_ = 0;
  std::array<std::string, 2> unfinished_;  ///< The first bytes of a character, by stream.
  cli::ProtocolStreams streams_;
};

}  // namespace wavestep::dap
