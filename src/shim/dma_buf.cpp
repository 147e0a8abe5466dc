#include "shim/dma_buf.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace wavestep::shim {
namespace {

struct Contents {
  static constexpr uint64_t kMagic = 0x6675'622d'616d'6477;

  uint64_t magic = kMagic;
  wire::SharedBuffer buffer;
};

}  // namespace

std::optional<wire::SharedBuffer> read_dma_buf(int fd) {
  Contents contents;
  if (pread(fd, &contents, sizeof contents, 0) != sizeof contents ||
      contents.magic != Contents::kMagic) {
    return std::nullopt;
  }
  return contents.buffer;
}

int export_dma_buf(const Session& session, wire::ExportDmaBufArguments& request) {
  Contents contents{.buffer = {.name = request.handle}};
  if (const int error = session.ask_ioctl(wire::kExportBuffer, &contents.buffer)) return error;
  const int fd = memfd_create("dma-buf", (request.flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
  if (fd < 0) return errno;
  if (pwrite(fd, &contents, sizeof contents, 0) != sizeof contents) {
    close(fd);
    return ENOMEM;
  }
  request.dmabuf_fd = fd;
  return 0;
}

int describe_dma_buf(kfd_ioctl_get_dmabuf_info_args& request) {
  const std::optional<wire::SharedBuffer> buffer =
      read_dma_buf(static_cast<int>(request.dmabuf_fd));
  if (!buffer) return EINVAL;
  request.size = buffer->size;
  request.metadata_size = 0;
  request.gpu_id = buffer->gpu_id;
  request.flags = buffer->flags;
  return 0;
}

int import_dma_buf(const Session& session, kfd_ioctl_import_dmabuf_args& request) {
  const std::optional<wire::SharedBuffer> buffer =
      read_dma_buf(static_cast<int>(request.dmabuf_fd));
  if (!buffer) return EINVAL;
  wire::IpcImportArguments import{
      .va_addr = request.va_addr, .share_handle = {buffer->name}, .gpu_id = request.gpu_id};
  const int error = session.ask_ioctl(wire::kIpcImport, &import);
  request.handle = import.handle;
  return error;
}

}  // namespace wavestep::shim
