#include "ui/mi/connection.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <array>

#include "ui/cli/proceeding.h"
#include "ui/mi/interpreter.h"

namespace wavestep::mi {
namespace {

/// The event loop: the program, the front end, and the prompt if there is one.
class Connection final : public cli::Channel {
 public:
  Connection(cli::Shell& shell, Dialect dialect, std::unique_ptr<Link> link, bool is_alone)
      : shell_(shell), link_(std::move(link)), interpreter_(shell, *link_, dialect, is_alone) {}

  void serve_until_readable(int fd, const std::function<void()>& redraw) override {
    interpreter_.begin();
    interpreter_.tell_news();  // Of the command that was typed at the prompt.
    for (;;) {
      const bool listens = interpreter_.takes_commands() && !link_->is_at_end();
      // With no events asked for, the output still says when the front end has gone.
      Sources sources{{{fd, POLLIN},
                       {listens ? link_->input_fd() : -1, POLLIN},
                       {fd < 0 ? link_->output_fd() : -1, 0}}};
      const auto& [console, input, output] = sources;
      const bool is_due =
          interpreter_.takes_commands() && (link_->has_line() || (fd < 0 && !listens));
      if (fd < 0) {
        interpreter_.attempt([&] { wait(sources, is_due, redraw); });
      } else {
        wait(sources, is_due, redraw);
      }
      interpreter_.tell_news();

      if (input.revents != 0 && !link_->has_line()) link_->receive();
      if (interpreter_.takes_commands()) {
        if (const std::optional<std::string> line = link_->take_line()) interpreter_.execute(*line);
      }
      if (console.revents != 0) return;
      if (output.revents != 0 || (fd < 0 && link_->is_at_end() && interpreter_.takes_commands())) {
        throw cli::QuitRequest{};
      }
    }
  }

 private:
  using Sources = std::array<pollfd, 3>;

  /// Serves the program for a while, or once if a command `is_due` already.
  void wait(Sources& sources, bool is_due, const std::function<void()>& redraw) {
    if (!interpreter_.is_program_running()) {
      poll(sources.data(), sources.size(), is_due ? 0 : -1);
      return shell_.check_interrupt();
    }
    // No event says that a library has been loaded or a thread started, so look now and then.
    constexpr long kNewsIntervalNs = 200'000'000;
    // A file is always ready, and epoll takes none.
    is_due |= poll(sources.data(), sources.size(), 0) > 0;
    const itimerspec deadline{.it_value = {.tv_nsec = is_due ? 1 : kNewsIntervalNs}};
    timerfd_settime(timer_.get(), 0, &deadline, nullptr);

    const UniqueFd any(epoll_create1(EPOLL_CLOEXEC));
    const auto watch = [&](int fd, uint32_t events) {
      epoll_event event{.events = events};
      epoll_ctl(any.get(), EPOLL_CTL_ADD, fd, &event);
    };
    watch(timer_.get(), EPOLLIN);
    for (const pollfd& source : sources) watch(source.fd, source.events);
    cli::serve_until_readable(shell_, any.get(), redraw);
    poll(sources.data(), sources.size(), 0);
  }

  cli::Shell& shell_;
  std::unique_ptr<Link> link_;
  Interpreter interpreter_;
  UniqueFd timer_{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
};

}  // namespace

std::unique_ptr<cli::Channel> connect(cli::Shell& shell, std::string_view interpreter,
                                      const std::string& terminal) {
  const Dialect dialect = Dialect::named(interpreter);
  return std::make_unique<Connection>(
      shell, dialect, terminal.empty() ? Link::on_standard_streams() : Link::on_terminal(terminal),
      terminal.empty());
}

}  // namespace wavestep::mi
