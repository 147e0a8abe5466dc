#include "ui/mi/link.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "support/error.h"
#include "ui/cli/terminal/protocol_streams.h"
#include "ui/mi/record.h"

namespace wavestep::mi {
namespace {

class StandardLink final : public Link {
 public:
  int input_fd() const override { return streams_.input_fd(); }
  int output_fd() const override { return streams_.output_fd(); }
  void send(std::string_view lines) override {
    streams_.drain();
    streams_.write(lines);
  }

 private:
  cli::ProtocolStreams streams_{
      [this](cli::Stream, std::string_view text) { streams_.write(record('@' + c_string(text))); }};
};

class TerminalLink final : public Link {
 public:
  explicit TerminalLink(const std::string& path)
      : terminal_(open(path.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC)) {
    if (terminal_.get() < 0 || isatty(terminal_.get()) == 0) fail_with_errno(path);
  }

  int input_fd() const override { return terminal_.get(); }
  int output_fd() const override { return terminal_.get(); }
  void send(std::string_view lines) override { cli::write_all(terminal_.get(), lines); }

 private:
  UniqueFd terminal_;
};

}  // namespace

std::unique_ptr<Link> Link::on_standard_streams() { return std::make_unique<StandardLink>(); }

std::unique_ptr<Link> Link::on_terminal(const std::string& path) {
  return std::make_unique<TerminalLink>(path);
}

void Link::receive() {
  std::array<char, 1 << 14> piece{};
  const ssize_t count = read(input_fd(), piece.data(), piece.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
  received_.erase(0, std::exchange(taken_, 0));
  if (count <= 0) {
    has_ended_ = true;
    if (std::exchange(line_length_, 0) > 0) received_ += '\n';
    return;
  }
  for (const char letter : std::string_view(piece.data(), count)) {
    if (letter == '\n' || line_length_ <= kLongestLine) received_ += letter;
    line_length_ = letter == '\n' ? 0 : line_length_ + 1;
  }
}

std::optional<std::string> Link::take_line() {
  const size_t end = received_.find('\n', taken_);
  if (end == std::string::npos) return std::nullopt;
  const size_t start = std::exchange(taken_, end + 1);
  return received_.substr(start, end - start);
}

}  // namespace wavestep::mi
