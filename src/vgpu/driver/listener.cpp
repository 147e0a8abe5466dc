#include "vgpu/driver/listener.h"

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <list>

#include "support/error.h"
#include "support/quiet_thread.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {
namespace {

/// What goes wrong with one client ends only that client's service.
void report_errors(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

/// A client's socket, and the thread that serves it.
class Connection {
 public:
  Connection(UniqueFd socket, std::function<void(int socket)> serve)
      : socket_(std::move(socket)), thread_([this, serve = std::move(serve)] {
          report_errors([&] { serve(socket_.get()); });
          shutdown(socket_.get(), SHUT_RDWR);
          is_over_ = true;
        }) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { shutdown(socket_.get(), SHUT_RDWR); }

  bool is_over() const { return is_over_; }

 private:
  UniqueFd socket_;
  std::atomic<bool> is_over_ = false;
  std::jthread thread_;
};

}  // namespace

void warn(std::string_view text) { std::fputs(strfmt("wavestep: {}\n", text).c_str(), stderr); }

Listener::Listener(std::string_view name, int socket_type, Service service)
    : service_(std::move(service)), socket_(socket(AF_UNIX, socket_type | SOCK_CLOEXEC, 0)) {
  const wire::SocketAddress address(name);
  if (!socket_ || bind(socket_.get(), address.get(), address.size) != 0 ||
      listen(socket_.get(), SOMAXCONN) != 0) {
    fail_with_errno("Cannot open the virtual GPU's socket");
  }
  // Every other thread descends from this one, and inherits its mask.
  acceptor_ = thread_without_signals([this] { accept_connections(); });
}

Listener::~Listener() {
  shutdown(socket_.get(), SHUT_RDWR);
  acceptor_.join();
}

void Listener::accept_connections() {
  pthread_setname_np(pthread_self(), "gpu-driver");
  std::list<Connection> connections;
  while (true) {
    UniqueFd socket(TEMP_FAILURE_RETRY(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
    if (!socket) break;
    connections.remove_if(std::mem_fn(&Connection::is_over));
    const pid_t pid = wire::trusted_peer(socket.get());
    if (pid < 0) continue;
    report_errors([&] {
      connections.emplace_back(std::move(socket), [this, pid](int fd) { service_(fd, pid); });
    });
  }
  shutdown(socket_.get(), SHUT_RDWR);  // If accepting failed, later clients must not wait for it.
}

}  // namespace wavestep::vgpu
