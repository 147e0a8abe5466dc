#include "vgpu/debug_trap/driver_client.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>

#include "support/format.h"
#include "wire/protocol.h"

namespace wavestep::vgpu {
namespace {

constexpr AddressRange kEverything{0, UINT64_MAX};

/// What the operation's pointer leads to.
ByteSpan buffer_of(const wire::DebugTrapArguments& arguments) {
  const auto at = [](uint64_t address, uint64_t size) {
    return ByteSpan(reinterpret_cast<std::byte*>(address),
                    address != 0 ? std::min(size, DebugRequest::kMaxBuffer) : 0);
  };
  switch (arguments.op) {
    using enum wire::DebugOperation;
    case Enable: return at(arguments.enable.rinfo_ptr, arguments.enable.rinfo_size);
    case SuspendQueues:
      return at(arguments.suspend.queue_array_ptr, arguments.suspend.num_queues * sizeof(uint32_t));
    case ResumeQueues:
      return at(arguments.resume.queue_array_ptr, arguments.resume.num_queues * sizeof(uint32_t));
    case QueryExceptionInfo:
      return at(arguments.exception_info.info_ptr, arguments.exception_info.info_size);
    case GetQueueSnapshot:
    case GetDeviceSnapshot:
      return at(arguments.snapshot.snapshot_buf_ptr,
                uint64_t{arguments.snapshot.num_entries} * arguments.snapshot.entry_size);
    default: return {};
  }
}

}  // namespace

std::optional<std::string> driver_of(pid_t process) {
  const std::string prefix = strfmt("{}=", wire::kDriverVariable);
  std::ifstream environment(strfmt("/proc/{}/environ", process));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return std::nullopt;
}

int DriverClient::connect_to_driver() {
  const std::optional<std::string> driver = driver_of(process_);
  // It has ended, or was not started on a virtual driver. Any other answer is fatal to the library.
  if (!driver) return -ESRCH;
  const wire::SocketAddress address(debug_socket_name(*driver));
  UniqueFd line(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (TEMP_FAILURE_RETRY(connect(line.get(), address.get(), address.size)) != 0 ||
      wire::trusted_peer(line.get()) < 0) {
    return -ENODEV;
  }
  socket_ = std::move(line);
  return 0;
}

int64_t DriverClient::ask(DebugRequest& request) {
  request.head.thread = gettid();
  request.head.arguments.pid = process_;
  request.written = reports_writes_ ? std::exchange(written_, {}) : std::vector{kEverything};
  // A driver that has gone has taken its processes with it.
  if (!send_request(socket_.get(), request) || !receive_request(socket_.get(), request)) {
    return -ESRCH;
  }
  return request.head.result;
}

int DriverClient::debug_trap(wire::DebugTrapArguments& arguments) {
  const ByteSpan buffer = buffer_of(arguments);
  DebugRequest request{.head = {.arguments = arguments}, .buffer = {buffer.begin(), buffer.end()}};
  if (arguments.op == wire::DebugOperation::Enable) {
    request.notifier.reset(fcntl(static_cast<int>(arguments.enable.dbg_fd), F_DUPFD_CLOEXEC, 0));
  }
  if (!socket_) {
    if (const int error = connect_to_driver()) return error;
  }
  const int64_t result = ask(request);
  arguments = request.head.arguments;
  std::copy_n(request.buffer.begin(), std::min(request.buffer.size(), buffer.size()),
              buffer.begin());
  return static_cast<int>(result);
}

size_t DriverClient::write_gpu_memory(uint64_t address, ByteView data) {
  if (!socket_) return 0;
  data = data.first(std::min(data.size(), DebugRequest::kMaxBuffer));
  DebugRequest request{.head = {.verb = DebugRequest::Verb::WriteMemory, .address = address},
                       .buffer = {data.begin(), data.end()}};
  return std::max<int64_t>(ask(request), 0);
}

void DriverClient::note_write(AddressRange addresses) {
  reports_writes_ = true;
  if (written_.size() == DebugRequest::kMaxWrites - 1) written_ = {kEverything};
  written_.push_back(addresses);
}

}  // namespace wavestep::vgpu
