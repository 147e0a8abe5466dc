#pragma once

#include <sys/types.h>

#include "wire/protocol.h"

namespace wavestep::shim {

/// This process's connection to the driver. It is made on first use and lasts until the process
/// ends or execs; a forked child starts without one.
class Session {
 public:
  /// Connects if need be. Null if there is no driver.
  static Session* open();
  /// Null unless the process has connected already.
  static Session* current();

  /// Sends `message` and replaces it with the answer. Gives zero or an errno.
  int ask(wire::Message& message) const;
  int ask_ioctl(uint32_t command, void* structure) const;

  /// A descriptor to stand for /dev/kfd or the render node. It is the shared memory file, so mmap
  /// needs no help: each offset that the driver hands out is an offset in that file.
  int open_device() const;
  int open_render_node(unsigned gpu) const;
  bool is_device(int fd) const;
  /// Which GPU's render node a descriptor was opened as.
  static unsigned gpu_behind(int fd);

  wire::ControlBlock& control() const { return *control_; }

 private:
  bool connect_to(const char* name);
  void close_descriptors();
  static void forget_in_child();

  int socket_ = -1;
  int memory_file_ = -1;
  dev_t file_system_ = 0;
  ino_t inode_ = 0;
  wire::ControlBlock* control_ = nullptr;
};

}  // namespace wavestep::shim
