#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "support/unique_fd.h"
#include "ui/dap/arguments.h"
#include "ui/dap/framing.h"

namespace wavestep::dap {

struct Request {
  int seq = 0;  ///< Zero if a broken message did not tell.
  std::string command;
  Json arguments;
  std::string problem;  ///< If there is one, it is the answer.
  bool is_cancelled = false;
};

/// The client's requests, in order. They are read on a thread of their own, so that a client can
/// still get out of a console command that never ends.
class Inbox {
 public:
  explicit Inbox(int input_fd);
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  ~Inbox();

  /// Readable while `take` has something, and once the client has gone.
  int fd() const { return news_.get(); }
  std::optional<Request> take();
  /// Whether the client has gone, and all that it sent has been taken.
  bool has_ended() const;

  /// Until `end_long_work`, `interrupt` is called on another thread if the request is cancelled, or
  /// if it keeps a `pause` or the end of the session waiting.
  void begin_long_work(int seq, std::function<void()> interrupt);
  /// Gives whether it was cancelled.
  bool end_long_work();

 private:
  struct LongWork {
    int seq = 0;
    std::function<void()> interrupt;
    std::chrono::steady_clock::time_point since;
    bool is_cancelled = false;
  };

  void listen();
  void read_some();
  void add(Request request);
  bool is_urgent() const;

  int input_fd_;
  Deframer deframer_;
  UniqueFd news_;
  UniqueFd closing_;
  mutable std::mutex mutex_;
  std::deque<Request> requests_;
  std::optional<LongWork> work_;
  bool is_closed_ = false;
  std::thread thread_;
};

}  // namespace wavestep::dap
