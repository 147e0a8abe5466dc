#pragma once

#include <sys/types.h>

#include <memory>

namespace wavestep::vgpu {

/// Whether the process was started with a virtual driver in its environment: this process's, or
/// that of another Wavestep.
bool is_on_virtual_driver(pid_t process);

/// While it lives, amd-dbgapi finds a /dev/kfd that leads to the virtual driver of whichever
/// process it attaches to. Only the library's own imports are rebound, and its code is untouched.
///
/// There can be one at a time. It must outlive the library's processes, but not the library.
class LibraryRoute {
 public:
  /// Takes what dlopen gave. Throws if the library does not reach its driver in the known way.
  explicit LibraryRoute(void* library);
  LibraryRoute(const LibraryRoute&) = delete;
  LibraryRoute& operator=(const LibraryRoute&) = delete;
  ~LibraryRoute();

  // What the library's own calls lead to. Only while there is a route.

  /// On its /dev/kfd.
  static int ioctl(unsigned long command, void* argument);
  /// On /proc/PID/mem. Where the library leaves its writes to a callback, that must use this for
  /// all of them or for none.
  static ssize_t pwrite(pid_t process, int memory, const void* data, size_t size, off_t offset);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavestep::vgpu
