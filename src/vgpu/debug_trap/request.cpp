#include "vgpu/debug_trap/request.h"

#include <sys/socket.h>

#include <cerrno>

#include "support/format.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {
namespace {

/// The buffer and the writes follow it.
struct Frame {
  DebugRequest::Head head;
  uint32_t buffer_size = 0;
  uint32_t writes = 0;
};

bool receive_all(int socket, ByteSpan out) {
  while (!out.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(recv(socket, out.data(), out.size(), 0));
    if (size <= 0) return false;
    out = out.subspan(size);
  }
  return true;
}

}  // namespace

std::string debug_socket_name(std::string_view driver) {
  return strfmt("{}-debug-{}", driver, wire::kProtocolVersion);
}

bool send_request(int socket, const DebugRequest& request) {
  Bytes bytes = to_bytes(Frame{request.head, static_cast<uint32_t>(request.buffer.size()),
                               static_cast<uint32_t>(request.written.size())});
  for (const ByteView part :
       {ByteView(request.buffer), std::as_bytes(std::span(request.written))}) {
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  int descriptor = request.notifier.get();
  for (ByteView rest = bytes; !rest.empty();) {
    const ssize_t size = wire::send_with_descriptor(socket, rest, std::exchange(descriptor, -1));
    if (size <= 0) return false;
    rest = rest.subspan(size);
  }
  return true;
}

bool receive_request(int socket, DebugRequest& request) {
  Frame frame;
  int descriptor = -1;
  const ssize_t size = wire::receive_with_descriptor(socket, writable_bytes_of(frame), descriptor);
  request.notifier.reset(descriptor);
  if (size <= 0 || !receive_all(socket, writable_bytes_of(frame).subspan(size)) ||
      frame.buffer_size > DebugRequest::kMaxBuffer || frame.writes > DebugRequest::kMaxWrites) {
    return false;
  }
  request.head = frame.head;
  request.buffer.resize(frame.buffer_size);
  request.written.resize(frame.writes);
  return receive_all(socket, request.buffer) &&
         receive_all(socket, std::as_writable_bytes(std::span(request.written)));
}

}  // namespace wavestep::vgpu
