#include "wire/protocol.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace wavestep::wire {
namespace {

constexpr size_t kHeaderSize = offsetof(Message, payload);

/// Bytes, with room for one descriptor.
struct Parcel {
  explicit Parcel(std::span<const std::byte> bytes)
      : data{const_cast<std::byte*>(bytes.data()), bytes.size()} {}

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> rights{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = rights.data(),
                .msg_controllen = rights.size()};
};

}  // namespace

bool Message::set_payload(std::string_view bytes) {
  if (bytes.size() > payload.size()) return false;
  std::ranges::copy(bytes, payload.begin());
  size = bytes.size();
  return true;
}

bool send_message(int socket, const Message& message) {
  return TEMP_FAILURE_RETRY(send(socket, &message, kHeaderSize + message.size, MSG_NOSIGNAL)) > 0;
}

bool receive_message(int socket, Message& message) {
  const ssize_t size = TEMP_FAILURE_RETRY(recv(socket, &message, sizeof message, 0));
  return size == static_cast<ssize_t>(kHeaderSize + message.size) &&
         message.size <= message.payload.size();
}

ssize_t send_with_descriptor(int socket, std::span<const std::byte> data, int descriptor) {
  Parcel parcel(data);
  cmsghdr* const rights = CMSG_FIRSTHDR(&parcel.header);
  rights->cmsg_len = CMSG_LEN(sizeof descriptor);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  if (descriptor < 0) parcel.header.msg_controllen = 0;
  return TEMP_FAILURE_RETRY(sendmsg(socket, &parcel.header, MSG_NOSIGNAL));
}

ssize_t receive_with_descriptor(int socket, std::span<std::byte> out, int& descriptor) {
  Parcel parcel(out);
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC));
  const cmsghdr* const rights = size > 0 ? CMSG_FIRSTHDR(&parcel.header) : nullptr;
  descriptor = -1;
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  }
  return size;
}

bool send_welcome(int socket, Welcome welcome, int memory_file) {
  return send_with_descriptor(socket, std::as_bytes(std::span(&welcome, 1)), memory_file) > 0;
}

bool receive_welcome(int socket, Welcome& welcome, int& memory_file) {
  const ssize_t size =
      receive_with_descriptor(socket, std::as_writable_bytes(std::span(&welcome, 1)), memory_file);
  return size == sizeof welcome && memory_file >= 0 && welcome.version == kProtocolVersion;
}

pid_t trusted_peer(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return known && peer.uid == geteuid() ? peer.pid : -1;
}

SocketAddress::SocketAddress(std::string_view name) {
  const size_t length = std::min(name.size(), sizeof address.sun_path - 1);
  std::copy_n(name.begin(), length, address.sun_path + 1);
  size = offsetof(sockaddr_un, sun_path) + 1 + length;
}

}  // namespace wavestep::wire
