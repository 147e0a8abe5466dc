#include "target/ptrace/system_call_effects.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>
#include <sys/utsname.h>

namespace wavestep::target {
namespace {

enum class Shape {
  Structure,  ///< One element.
  Array,      ///< As many elements as the result says, and at most as the next argument does.
  Vector,     ///< An array of iovec, whose length is the next argument.
  Message,    ///< A msghdr.
};

struct Buffer {
  uint64_t call = 0;
  size_t argument = 0;
  Shape shape{};
  uint64_t element_size = 1;
  bool is_written = true;
};

constexpr Buffer kBuffers[] = {
    {SYS_read, 1, Shape::Array},
    {SYS_pread64, 1, Shape::Array},
    {SYS_recvfrom, 1, Shape::Array},
    {SYS_getdents64, 1, Shape::Array},
    {SYS_getrandom, 0, Shape::Array},
    {SYS_getcwd, 0, Shape::Array},
    {SYS_readlink, 1, Shape::Array},
    {SYS_readlinkat, 2, Shape::Array},
    {SYS_epoll_wait, 1, Shape::Array, sizeof(epoll_event)},
    {SYS_epoll_pwait, 1, Shape::Array, sizeof(epoll_event)},
    {SYS_readv, 1, Shape::Vector},
    {SYS_preadv, 1, Shape::Vector},
    {SYS_preadv2, 1, Shape::Vector},
    {SYS_process_vm_readv, 1, Shape::Vector},
    {SYS_recvmsg, 1, Shape::Message},
    {SYS_stat, 1, Shape::Structure, sizeof(struct stat)},
    {SYS_lstat, 1, Shape::Structure, sizeof(struct stat)},
    {SYS_fstat, 1, Shape::Structure, sizeof(struct stat)},
    {SYS_newfstatat, 2, Shape::Structure, sizeof(struct stat)},
    {SYS_statx, 4, Shape::Structure, sizeof(struct statx)},
    {SYS_pipe, 0, Shape::Structure, 2 * sizeof(int)},
    {SYS_pipe2, 0, Shape::Structure, 2 * sizeof(int)},
    {SYS_socketpair, 3, Shape::Structure, 2 * sizeof(int)},
    {SYS_clock_gettime, 1, Shape::Structure, sizeof(timespec)},
    {SYS_getrusage, 1, Shape::Structure, sizeof(rusage)},
    {SYS_sysinfo, 0, Shape::Structure, sizeof(struct sysinfo)},
    {SYS_uname, 0, Shape::Structure, sizeof(utsname)},
    {SYS_write, 1, Shape::Array, 1, false},
    {SYS_pwrite64, 1, Shape::Array, 1, false},
    {SYS_sendto, 1, Shape::Array, 1, false},
    {SYS_writev, 1, Shape::Vector, 1, false},
    {SYS_pwritev, 1, Shape::Vector, 1, false},
    {SYS_pwritev2, 1, Shape::Vector, 1, false},
    {SYS_sendmsg, 1, Shape::Message, 1, false},
};

}  // namespace

std::vector<Touch> touched_by(const SystemCall& call, uint64_t result,
                              const ProcessMemory& memory) {
  const Buffer* buffer = std::ranges::find(kBuffers, call.number, &Buffer::call);
  if (buffer == std::end(kBuffers)) return {};
  uint64_t address = call.arguments[buffer->argument];
  uint64_t count = call.arguments[buffer->argument + 1];
  if (buffer->shape == Shape::Structure || buffer->shape == Shape::Array) {
    count = buffer->shape == Shape::Array ? std::min(count, result) : 1;
    return {{{address, address + count * buffer->element_size}, buffer->is_written}};
  }

  if (buffer->shape == Shape::Message) {
    msghdr message{};
    memory.read(address, writable_bytes_of(message));
    address = reinterpret_cast<uint64_t>(message.msg_iov);
    count = message.msg_iovlen;
  }
  std::vector<iovec> parts(std::min<uint64_t>(count, UIO_MAXIOV));
  memory.read(address, std::as_writable_bytes(std::span(parts)));
  std::vector<Touch> touches;
  for (const iovec& part : parts) {
    const AddressRange filled{0, std::min(part.iov_len, result)};
    touches.push_back({filled + reinterpret_cast<uint64_t>(part.iov_base), buffer->is_written});
    result -= filled.size();
  }
  return touches;
}

AddressRange mapped_by(const SystemCall& call, uint64_t result) {
  switch (call.number) {
    case SYS_mmap: return {result, result + call.arguments[1]};
    case SYS_mremap: return {result, result + call.arguments[2]};
    case SYS_shmat: return {result, kEverywhere.end};
    case SYS_pkey_mprotect: return {call.arguments[0], call.arguments[0] + call.arguments[1]};
    default: return {};
  }
}

}  // namespace wavestep::target
