#include "shim/session.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>

namespace wavestep::shim {
namespace {

enum class State { Untried, Connected, Unavailable };

constinit Session session;
constinit std::atomic<State> state = State::Untried;
// Only host threads take this, so one that is stopped with it holds up no wave.
pthread_mutex_t socket_mutex = PTHREAD_MUTEX_INITIALIZER;

/// A thread that was cancelled between a question and its answer would leave the socket confused.
class [[nodiscard]] SocketLock {
 public:
  SocketLock() {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    pthread_mutex_lock(&socket_mutex);
  }
  SocketLock(const SocketLock&) = delete;
  SocketLock& operator=(const SocketLock&) = delete;
  ~SocketLock() {
    pthread_mutex_unlock(&socket_mutex);
    pthread_setcancelstate(cancel_state_, nullptr);
  }

 private:
  int cancel_state_ = 0;
};

int exchange(int socket, wire::Message& message) {
  return send_message(socket, message) && receive_message(socket, message) ? message.error : EIO;
}

/// Far from all that the program allocates, so that a kernel's wild index faults and does not land
/// in this large window.
constexpr uintptr_t kPrivateMemoryHint = uintptr_t{1} << 45;
/// Left empty above the allocations to come. Without randomisation they would lie at the very top
/// of the address space, where an overrun is an aperture violation and not an ordinary fault.
constexpr size_t kOverrunRoom = size_t{64} << 30;

void* map_shared(int file, uint64_t offset, uint64_t size, uintptr_t hint = 0) {
  void* const memory = mmap(reinterpret_cast<void*>(hint), size, PROT_READ | PROT_WRITE, MAP_SHARED,
                            file, static_cast<off_t>(offset));
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, size, MADV_DONTDUMP);  // A core dump would touch every page.
  return memory;
}

}  // namespace

Session* Session::current() { return state == State::Connected ? &session : nullptr; }

Session* Session::open() {
  if (state != State::Untried) return current();
  const char* const name = std::getenv(wire::kDriverVariable);
  if (name == nullptr) return nullptr;

  const SocketLock lock;
  if (state == State::Untried) {
    static constinit bool watches_forks = false;
    if (!std::exchange(watches_forks, true)) pthread_atfork(nullptr, nullptr, forget_in_child);
    if (session.connect_to(name)) {
      state = State::Connected;
    } else {
      dprintf(STDERR_FILENO, "wavestep: process %d cannot reach the virtual GPU.\n", getpid());
      session.close_descriptors();
      state = State::Unavailable;
    }
  }
  return current();
}

bool Session::connect_to(const char* name) {
  const wire::SocketAddress address(name);
  socket_ = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  wire::Welcome welcome;
  struct stat status{};
  if (TEMP_FAILURE_RETRY(connect(socket_, address.get(), address.size)) != 0 ||
      wire::trusted_peer(socket_) < 0 || !receive_welcome(socket_, welcome, memory_file_) ||
      fstat(memory_file_, &status) != 0) {
    return false;
  }
  file_system_ = status.st_dev;
  inode_ = status.st_ino;

  control_ = static_cast<wire::ControlBlock*>(
      map_shared(memory_file_, welcome.control_offset, sizeof(wire::ControlBlock)));
  void* const private_memory =
      map_shared(memory_file_, welcome.private_offset, welcome.private_size, kPrivateMemoryHint);
  if (control_ == nullptr || private_memory == nullptr) return false;
  std::ignore =
      mmap(nullptr, kOverrunRoom, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  madvise(private_memory, welcome.private_size, MADV_DONTFORK);
  wire::Message hello{.verb = wire::Verb::Hello,
                      .argument = reinterpret_cast<uintptr_t>(private_memory)};
  return exchange(socket_, hello) == 0;
}

void Session::close_descriptors() {
  close(std::exchange(socket_, -1));
  close(std::exchange(memory_file_, -1));
}

// The driver learns of the parent's end from its socket, so the child must not keep that open.
void Session::forget_in_child() {
  pthread_mutex_init(&socket_mutex, nullptr);
  if (state.exchange(State::Untried) == State::Connected) session.close_descriptors();
}

int Session::ask(wire::Message& message) const {
  const SocketLock lock;
  return exchange(socket_, message);
}

int Session::ask_ioctl(uint32_t command, void* structure) const {
  const size_t size = _IOC_SIZE(command);
  wire::Message message{.verb = wire::Verb::Ioctl, .argument = command};
  if (!message.set_payload({static_cast<char*>(structure), size})) return EINVAL;
  const int error = ask(message);
  if ((_IOC_DIR(command) & _IOC_READ) != 0) std::memcpy(structure, message.payload.data(), size);
  return error;
}

// Opened afresh, it has a file position of its own, which serves to remember the GPU.
int Session::open_render_node(unsigned gpu) const {
  std::array<char, 32> path{};
  std::snprintf(path.data(), path.size(), "/proc/self/fd/%d", memory_file_);
  const int fd = openat(AT_FDCWD, path.data(), O_RDWR | O_CLOEXEC);
  if (fd >= 0) lseek(fd, gpu, SEEK_SET);
  return fd;
}

unsigned Session::gpu_behind(int fd) {
  return static_cast<uint64_t>(lseek(fd, 0, SEEK_CUR)) % wire::kMaxGpus;
}

int Session::open_device() const { return fcntl(memory_file_, F_DUPFD_CLOEXEC, 0); }

bool Session::is_device(int fd) const {
  struct stat status{};
  return fstat(fd, &status) == 0 && status.st_dev == file_system_ && status.st_ino == inode_;
}

}  // namespace wavestep::shim
