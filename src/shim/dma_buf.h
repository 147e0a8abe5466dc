#pragma once

#include <optional>

#include "shim/session.h"

// A DMA-BUF is a descriptor that stands for a buffer and can be sent to another process. Here it is
// a small file in memory that says which buffer of the driver's is meant.

namespace wavestep::shim {

/// Nothing if the descriptor is something else.
std::optional<wire::SharedBuffer> read_dma_buf(int fd);

// The ioctls that make and take such descriptors. Each gives zero or an errno.
int export_dma_buf(const Session& session, wire::ExportDmaBufArguments& request);
int describe_dma_buf(kfd_ioctl_get_dmabuf_info_args& request);
int import_dma_buf(const Session& session, kfd_ioctl_import_dmabuf_args& request);

}  // namespace wavestep::shim
