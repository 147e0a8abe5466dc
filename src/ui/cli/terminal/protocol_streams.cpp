#include "ui/cli/terminal/protocol_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>

#include "support/error.h"
#include "support/quiet_thread.h"

namespace wavestep::cli {
namespace {

/// Makes `fd` a new terminal that changes no byte, and gives its master end.
UniqueFd replace_with_terminal(int fd) {
  termios modes{};
  cfmakeraw(&modes);
  int master = -1;
  int slave = -1;
  if (openpty(&master, &slave, nullptr, &modes, nullptr) != 0) fail_with_errno("openpty");
  dup2(UniqueFd(slave).get(), fd);
  fcntl(master, F_SETFD, FD_CLOEXEC);
  fcntl(master, F_SETFL, O_NONBLOCK);
  return UniqueFd(master);
}

}  // namespace

void write_all(int fd, std::string_view text) {
  pollfd output{.fd = fd, .events = POLLOUT};
  while (!text.empty()) {
    const ssize_t count = write(fd, text.data(), text.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return;
    if (count < 0) poll(&output, 1, -1);
    text.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

ProtocolStreams::ProtocolStreams(Relay relay)
    : relay_(std::move(relay)), closing_(eventfd(0, EFD_CLOEXEC)) {
  flush_output();
  for (int fd = 0; UniqueFd& original : originals_) original.reset(fcntl(fd++, F_DUPFD_CLOEXEC, 3));
  dup2(UniqueFd(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
  terminals_ = {replace_with_terminal(STDOUT_FILENO), replace_with_terminal(STDERR_FILENO)};
  // A handler, because children would inherit SIG_IGN.
  std::signal(SIGPIPE, [](int) {});
  thread_ = thread_without_signals([this] { relay_until_closed(); });
}

ProtocolStreams::~ProtocolStreams() {
  eventfd_write(closing_.get(), 1);
  thread_.join();
  for (int fd = 0; const UniqueFd& original : originals_) dup2(original.get(), fd++);
}

void ProtocolStreams::write(std::string_view message) {
  const std::scoped_lock lock(writing_);
  write_all(output_fd(), message);
}

void ProtocolStreams::drain() {
  // More than a terminal holds, and yet an end to it if the program never stops writing.
  constexpr size_t kMostBytes = 1 << 17;
  const std::scoped_lock lock(relaying_);
  for (const Stream stream : {Stream::Output, Stream::Error}) {
    std::string text;
    std::array<char, 4096> piece{};
    const int terminal = terminals_[static_cast<size_t>(stream)].get();
    for (ssize_t count = 0;
         text.size() < kMostBytes && (count = read(terminal, piece.data(), piece.size())) > 0;) {
      text.append(piece.data(), count);
    }
    if (!text.empty()) relay_(stream, text);
  }
}

void ProtocolStreams::relay_until_closed() {
  std::array<pollfd, 3> sources{
      {{closing_.get(), POLLIN}, {terminals_[0].get(), POLLIN}, {terminals_[1].get(), POLLIN}}};
  while (sources[0].revents == 0) {
    poll(sources.data(), sources.size(), -1);
    drain();
  }
}

}  // namespace wavestep::cli
