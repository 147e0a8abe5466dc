#include "ui/dap/inbox.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "support/error.h"
#include "support/quiet_thread.h"

namespace wavestep::dap {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a request may keep an urgent one waiting.
constexpr std::chrono::milliseconds kPatience{250};
/// With more than this, reading pauses, and so does a client that floods.
constexpr size_t kMostWaiting = 256;

/// Nothing for a response or an event, which need no answer.
std::optional<Request> parse(const Packet& packet) {
  Request request{.seq = packet.seq, .command = packet.command, .problem = packet.problem};
  if (!request.problem.empty()) return request;
  try {
    Json message = Json::parse(packet.content);
    if (!message.is_object()) fail("A message must be a JSON object.");
    const Arguments fields(message);
    const std::string type = fields.text("type");
    if (type == "response" || type == "event") return std::nullopt;
    if (type != "request") fail(R"("type" takes "request".)");
    request.seq = fields.natural("seq");
    request.command = fields.text("command");
    fields.object("arguments");
    request.arguments = std::move(message["arguments"]);
  } catch (const Json::parse_error& error) {
    request.problem = strfmt("The message is not JSON in UTF-8: see byte {}.", error.byte);
  } catch (const Json::out_of_range&) {
    request.problem = "The message has a number that is too large.";
  } catch (const Error& error) {
    request.problem = error.what();
  }
  return request;
}

}  // namespace

Inbox::Inbox(int input_fd)
    : input_fd_(input_fd),
      news_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      closing_(eventfd(0, EFD_CLOEXEC)),
      thread_(thread_without_signals([this] { listen(); })) {}

Inbox::~Inbox() {
  eventfd_write(closing_.get(), 1);
  thread_.join();
}

std::optional<Request> Inbox::take() {
  const std::scoped_lock lock(mutex_);
  std::optional<Request> request;
  if (!requests_.empty()) {
    request = std::move(requests_.front());
    requests_.pop_front();
  }
  if (eventfd_t count = 0; requests_.empty() && !is_closed_) eventfd_read(news_.get(), &count);
  return request;
}

bool Inbox::has_ended() const {
  const std::scoped_lock lock(mutex_);
  return is_closed_ && requests_.empty();
}

void Inbox::begin_long_work(int seq, std::function<void()> interrupt) {
  const std::scoped_lock lock(mutex_);
  work_ = {seq, std::move(interrupt), Clock::now()};
}

bool Inbox::end_long_work() {
  const std::scoped_lock lock(mutex_);
  const bool is_cancelled = work_ && work_->is_cancelled;
  work_.reset();
  return is_cancelled;
}

void Inbox::listen() {
  for (;;) {
    std::array<pollfd, 2> sources{{{closing_.get(), POLLIN}, {input_fd_, POLLIN}}};
    int timeout = -1;
    {
      const std::scoped_lock lock(mutex_);
      const bool is_deaf = is_closed_ || requests_.size() > kMostWaiting;
      if (is_deaf) sources[1].fd = -1;
      if (is_deaf || is_urgent()) timeout = kPatience.count() / 10;
      if (work_ && is_urgent() && Clock::now() - work_->since > kPatience) {
        work_->since = Clock::now();
        work_->interrupt();
      }
    }
    poll(sources.data(), sources.size(), timeout);
    if (sources[0].revents != 0) return;
    if (sources[1].revents != 0) read_some();
  }
}

void Inbox::read_some() {
  std::array<char, 1 << 16> bytes{};
  const ssize_t count = read(input_fd_, bytes.data(), bytes.size());
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0) {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    eventfd_write(news_.get(), 1);
    return;
  }
  for (const Packet& packet : deframer_.feed({bytes.data(), static_cast<size_t>(count)})) {
    if (std::optional<Request> request = parse(packet)) add(*std::move(request));
  }
}

void Inbox::add(Request request) {
  const std::scoped_lock lock(mutex_);
  if (request.command == "cancel") {
    const Json& cancelled = Arguments(request.arguments)["requestId"];
    for (Request& waiting : requests_) waiting.is_cancelled |= cancelled == waiting.seq;
    if (work_ && work_->seq != 0 && cancelled == work_->seq) work_->is_cancelled = true;
  }
  requests_.push_back(std::move(request));
  eventfd_write(news_.get(), 1);
}

bool Inbox::is_urgent() const {
  return is_closed_ || (work_ && work_->is_cancelled) ||
         std::ranges::any_of(requests_, [](const Request& request) {
           return request.command == "pause" || request.command == "disconnect";
         });
}

}  // namespace wavestep::dap
