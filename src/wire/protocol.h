#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "wire/bell.h"
#include "wire/event_table.h"

// How the shim and the driver talk. A process connects to a sequenced-packet socket and receives a
// `Welcome` with the descriptor of the shared memory file. From then on it sends one `Message` at
// a time and gets it back as the answer. What must be fast goes through the `ControlBlock`.

namespace wavestep::wire {

/// The environment variable that names the socket. The name is abstract: there is no file.
constexpr const char* kDriverVariable = "WAVESTEP_DRIVER";

/// Changes with the layout of anything in this folder.
constexpr uint32_t kProtocolVersion = 1;

/// One process's part of the shared memory file that is not GPU memory. It starts as all zeros.
struct ControlBlock {
  Bell doorbell;         ///< Rung by the host when a queue may have work.
  Bell signal_changed;   ///< Rung when the GPU or HIP has changed an HSA signal.
  Bell wave_interrupts;  ///< Rung when a wave asks for the host's attention.
  EventTable events;
  /// The shim is to pad allocations and send `MemoryNote`s.
  std::atomic<bool> checks_memory;
  /// Those that a debugger is to show. See `kFindingHookSymbol`.
  std::atomic<uint32_t> findings;
};

struct Welcome {
  uint32_t version = kProtocolVersion;
  uint64_t control_offset = 0;
  /// The part of the file that holds waves' private memory, for the process to map.
  uint64_t private_offset = 0;
  uint64_t private_size = 0;
};

enum class Verb : uint32_t {
  Hello,      ///< The first message. `argument` is where private memory was mapped.
  OpenKfd,    ///< `argument` is the address of the runtime's r_debug, or zero.
  Ioctl,      ///< `argument` is the command, and the payload its structure.
  ReadFile,   ///< The payload is a path in sysfs, and in the answer the file's text.
  ListFolder  ///< Likewise. Each name in the answer ends in a zero byte.
};

struct Message {
  Verb verb{};
  int32_t error = 0;  ///< In the answer: zero, or an errno.
  uint64_t argument = 0;
  uint32_t size = 0;
  std::array<char, 2048> payload{};

  std::string_view text() const { return {payload.data(), size}; }
  /// False if it does not fit.
  bool set_payload(std::string_view bytes);
};

// These carry on after a signal, and are false when the other side has gone or sent nonsense.
bool send_message(int socket, const Message& message);
bool receive_message(int socket, Message& message);
bool send_welcome(int socket, Welcome welcome, int memory_file);
bool receive_welcome(int socket, Welcome& welcome, int& memory_file);

// Like send(2) and recv(2). A descriptor of -1 is none.
ssize_t send_with_descriptor(int socket, std::span<const std::byte> data, int descriptor);
ssize_t receive_with_descriptor(int socket, std::span<std::byte> out, int& descriptor);

/// The process at the other end, or -1 if it belongs to another user.
pid_t trusted_peer(int socket);

struct SocketAddress {
  explicit SocketAddress(std::string_view name);
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t size = 0;
};

// What the shim's stand-ins for libdrm and the driver's topology must agree on.
constexpr const char* kGpuName = "Wavestep virtual GPU";
constexpr unsigned kMaxGpus = 8;
constexpr int kRenderMinor = 128;  ///< Of the first GPU.
constexpr uint64_t kGpuClockHertz = 100'000'000;

}  // namespace wavestep::wire
