#pragma once

#include <sys/types.h>

#include <functional>
#include <string_view>
#include <thread>

#include "support/unique_fd.h"

namespace wavestep::vgpu {

/// Prints a line for the user, from any thread.
void warn(std::string_view text);

/// Serves each of this user's connections to an abstract socket on a thread of its own. Its threads
/// block all signals.
class Listener {
 public:
  /// What it throws is shown to the user, and ends only that connection.
  using Service = std::function<void(int socket, pid_t peer)>;

  Listener(std::string_view name, int socket_type, Service service);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Cuts off whoever is still connected.
  ~Listener();

 private:
  void accept_connections();

  const Service service_;
  UniqueFd socket_;
  std::thread acceptor_;
};

}  // namespace wavestep::vgpu
